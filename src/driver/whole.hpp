// Hands a call to nvcc as it is.
#pragma once

#include "driver/compiled.hpp"
#include "driver/session.hpp"
#include "driver/task.hpp"

namespace cudac::driver {

/// With our own streams, as if nvcc had been called in cudac's place.
void run_whole_in_place(const Task& task, const Session& session, Compiled& compiled);

/// For `build`: the output is collected, and the result appears atomically unless it needs its real name.
/// Throws Failure for a path that nvcc would give to a shell.
void run_whole_literally(const Task& task, const Session& session, Compiled& compiled);

}  // namespace cudac::driver
