#pragma once

#include "launch/workspace.hpp"

namespace cudac::launch {

/// The other end of remote.launcher: reads one request from standard input, runs it if this machine's tool is the
/// sender's, and answers on standard output. A dot on standard error every second shows that it is alive.
void serve_one_request(const ExecutionContext& context);

}  // namespace cudac::launch
