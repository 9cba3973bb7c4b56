#pragma once

#include "engine/pass.hpp"

namespace cudac::passes {

/// Keeps random module ids apart where other objects can see them. See plan/module_id.hpp. It is no shortcut, and
/// cannot be turned off.
extern const engine::Pass distinct_module_ids;

/// The id that the last build of this stage's source had, unless it was random; otherwise empty. It is only a guess.
std::string last_module_id(const launch::Site& site, const plan::Stage& stage);

}  // namespace cudac::passes
