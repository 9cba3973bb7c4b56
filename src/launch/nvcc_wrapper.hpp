// A script or program may stand in nvcc's place. cudac asks it for the stage list and then runs the stages itself,
// which is right only if the wrapper does nothing but prepare nvcc's arguments and variables. Its trace shows whether
// it does.
#pragma once

#include "launch/workspace.hpp"

namespace cudac::launch {

struct WrapperConduct {
    std::string obstacle = {};  ///< What else the wrapper did; empty if nothing.
    Variables variables = {};   ///< Those that it set for nvcc.
    /// The wrapper runs nvcc as a child instead of exec'ing it, so it may do more if nvcc fails.
    bool outlives_nvcc = false;

    static auto fields(auto& self) { return std::tie(self.obstacle, self.variables, self.outlives_nvcc); }
};

/// False only of a toolkit's own nvcc.
bool may_be_wrapper(const std::string& nvcc);

/// For a run with --dryrun that has ended.
WrapperConduct judge_wrapper(const os::Trace& trace, const os::Launch& launch, const os::Exit& exit,
                             const std::string& working_directory, const Workspace& workspace);

}  // namespace cudac::launch
