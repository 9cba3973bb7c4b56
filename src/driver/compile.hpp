// Carries out one nvcc call. `cudac build` and `cudac nvcc` differ only in how the call comes about.
#pragma once

#include "driver/compiled.hpp"
#include "driver/session.hpp"
#include "driver/task.hpp"

namespace cudac::driver {

/// If the result has a `fallback`, nothing was built and the caller must hand the call to nvcc whole.
Compiled compile(const Task& task, Session& session);

}  // namespace cudac::driver
