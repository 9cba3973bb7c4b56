// Carries out one nvcc call: from the cache, in stages, or by plain nvcc.
// `cudac build` and `cudac nvcc` differ only in how the call comes about.
#pragma once

#include "driver/invocation.hpp"
#include "driver/session.hpp"

namespace cudac::driver {

CallResult compile(const Invocation& invocation, Session& session);

}  // namespace cudac::driver
