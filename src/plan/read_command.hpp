// Reads one command of nvcc's stage list into a typed stage. It knows the tools' options, and nothing of other stages.
#pragma once

#include <set>

#include "plan/stage.hpp"

namespace cudac::plan {

struct ReadCommand {
    Stage stage;
    /// The positions of the outputs that lie outside the scratch directory. They are still literals, for the caller to
    /// place.
    std::vector<std::size_t> final_outputs;
};

/// `inputs` are those of the call. Throws NotUnderstood for an unknown tool.
ReadCommand read_command(const Words& argv, const std::set<std::string>& inputs);

/// For a command of the user's own to a C or C++ compiler. Its outputs are still literals.
Stage read_host_command(const Words& argv, const std::set<std::string>& inputs);

}  // namespace cudac::plan
