// What the user is told of a call that had a mode on.
#pragma once

#include "driver/invocation.hpp"
#include "driver/session.hpp"

namespace cudac::driver {

/// Says how many kernels were left out, or why a mode was not applied. If the call is a build by itself, it also warns
/// of each pattern that matches nothing.
void add_mode_findings(CallResult& result, const Invocation& invocation, const Session& session);

}  // namespace cudac::driver
