// cudac's side of catching a build's compilers as they start. linux/interceptor/interceptor.cpp is the other.
#pragma once

#include "os/environment.hpp"

namespace cudac::os {

/// Puts the library into the first of these directories that can hold it, and returns its path. It stays there, since
/// a server that the build starts may outlive it. Throws Failure.
std::string install_interceptor(const Words& directories);
/// Likewise for the library that records which kernels are launched.
std::string install_recorder(const Words& directories);

/// The compilers that start with these variables become cudac, for as long as the file `tally` exists.
Environment with_interceptor(Environment environment, const std::string& library, const std::string& tally);
/// Whether a `cudac exec` has led to the process that has these variables.
bool is_under_exec(const Environment& environment);
/// For the programs that cudac runs, which must not become cudac again.
Environment without_interceptor(Environment environment);

/// Whether the loader preloads nothing into it: it is statically linked, or runs as another user.
bool is_out_of_interceptors_reach(const std::string& program);

}  // namespace cudac::os
