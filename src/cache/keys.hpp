// What is known of a result before it is made.
#pragma once

#include "os/environment.hpp"
#include "plan/plan.hpp"
#include "support/digest.hpp"

namespace cudac::cache {

/// The variables that the loader and the C library read where no trace sees it, and those known to shape the
/// tools' work, so that builds which differ in them do not share a key. The rest are found by tracing.
bool shapes_results(std::string_view variable);

/// Of those variables.
Digest key_of_surroundings(const os::Environment& environment);

/// The working directory, as tools that record it see it.
std::string place_of(const std::string& working_directory, const os::Environment& environment);

class Keys {
  public:
    Keys(const plan::Plan& plan, const os::Environment& environment, const std::string& working_directory);

    /// Of a stage's command and surroundings, without its inputs.
    [[nodiscard]] Digest of_command(const plan::Stage& stage) const;
    /// For a result that other objects must not share: one that exports a random module id.
    [[nodiscard]] Digest for_these_outputs(const Digest& key) const;

  private:
    const plan::Plan& plan_;
    Digest surroundings_;
    std::string place_;
};

}  // namespace cudac::cache
