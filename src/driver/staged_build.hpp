// Carries out a call by running its stages, and delivers the outputs.
#pragma once

#include "driver/invocation_cache.hpp"

namespace cudac::driver {

/// Throws NeedsFallback, or whatever else went wrong, if the call must go to plain nvcc.
CallResult build_in_stages(const Invocation& invocation, Session& session, InvocationCache& cache);

}  // namespace cudac::driver
