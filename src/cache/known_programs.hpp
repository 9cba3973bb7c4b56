// The programs whose work a trace can vouch for. Any other could put the host's name, the time or a random number into
// a result, or reach the kernel past the C library, where the tracer does not see it.
#pragma once

#include <string_view>

namespace cudac::cache {

/// By its real path: the toolkit, gcc, clang, their assemblers and linkers, shells, and utilities for text and paths.
bool is_known_program(std::string_view program);

/// The first thing in a shell script that differs from run to run, or between users and machines; empty if none does.
std::string_view unsteady_name_in(std::string_view script);

}  // namespace cudac::cache
