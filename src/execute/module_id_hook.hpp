// Keeps the random module ids of different objects apart while their stages run. See plan/module_id.hpp.
#pragma once

#include "execute/stage_hook.hpp"

namespace cudac::execute {

std::unique_ptr<StageHook> make_module_id_hook(StageRun& run);

}  // namespace cudac::execute
