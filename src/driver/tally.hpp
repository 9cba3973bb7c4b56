// What became of the compiles under one `cudac exec`. Each appends a line to a file that a variable names.
#pragma once

#include "driver/invocation.hpp"

namespace cudac::driver {

void add_to_tally(const CallResult& result, const os::Environment& environment);

/// One line, with its line feed. `environment` is the command's.
std::string describe_tally(std::string_view tally, const os::Environment& environment);

}  // namespace cudac::driver
