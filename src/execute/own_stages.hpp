// The stages that run no tool.
#pragma once

#include "execute/workspace.hpp"
#include "plan/plan.hpp"

namespace cudac::execute {

bool is_own_stage(plan::StageKind kind);
void run_own_stage(const plan::Stage& stage, const Workspace& workspace);

}  // namespace cudac::execute
