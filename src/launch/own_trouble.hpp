// Tells a fault in the user's code from one that cudac's way of running a tool may have caused.
#pragma once

#include "launch/stage_result.hpp"
#include "launch/workspace.hpp"
#include "plan/stage.hpp"

namespace cudac::launch {

/// For a tool that has ended, well or not. Empty if there is no sign that plain nvcc would have fared otherwise.
std::string find_own_trouble(const plan::Stage& stage, const StageResult& result, const os::Trace& trace,
                             const Workspace& workspace);

}  // namespace cudac::launch
