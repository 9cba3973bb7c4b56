// The parts that keys are made of: what is known of a result before it is made.
#pragma once

#include "os/environment.hpp"
#include "plan/graph.hpp"
#include "support/digest.hpp"

namespace cudac::cache {

/// True of the variables that the loader and the C library read where no trace sees it, and of those that are known to
/// shape the tools' work. They are part of every key. Other variables count only if a trace shows that they were used.
bool shapes_results(std::string_view variable);

/// What every key starts from.
Digest base_key(const os::Environment& environment, const Words& shortcuts);

/// The working directory, as tools that record it see it.
std::string recorded_directory(const std::string& working_directory, const os::Environment& environment);

/// Digests of the commands in one graph, without the content of their inputs.
class CommandDigests {
  public:
    CommandDigests(const plan::Graph& graph, const std::string& recorded_directory);
    [[nodiscard]] Digest of(const plan::Stage& stage) const;

  private:
    const plan::Graph& graph_;
    Digest variables_;
    std::string directory_;
};

}  // namespace cudac::cache
