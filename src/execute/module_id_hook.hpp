#pragma once

#include "execute/stage_hook.hpp"

namespace cudac::execute {

/// Keeps random module ids apart where other objects can see them. See plan/module_id.hpp.
std::unique_ptr<StageHook> make_module_id_hook(StageRun& run);

/// The id that the last build of this stage's source had, unless it was random; otherwise empty. It is only a guess.
std::string last_module_id(const StageRun& run);

}  // namespace cudac::execute
