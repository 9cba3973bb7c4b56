// The toolkits and compilers that `cudac exec` shows to a build. A stand-in mirrors a real prefix, such as
// /usr/local/cuda, with links; only the compilers in its `bin` are scripts that call cudac. Stand-ins are kept, since a
// CMake build folder goes on naming them.
#pragma once

#include "os/environment.hpp"

namespace cudac::driver {

/// With stand-ins on PATH, and in the variables that name a toolkit or a compiler. It makes those that are missing.
os::Environment with_stand_ins(os::Environment environment);

/// For a cudac that a stand-in has started: puts the real paths back, in its arguments and its own variables.
void leave_stand_ins(Words& argv);

}  // namespace cudac::driver
