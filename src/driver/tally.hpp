// What became of the compiles under one `cudac exec`. Each appends a line to a file that a variable names.
#pragma once

#include "driver/invocation.hpp"

namespace cudac::driver {

void add_to_tally(const CallResult& result, const os::Environment& environment);

/// One line, with its line feed. `environment` is the command's.
std::string describe_tally(std::string_view tally, const os::Environment& environment);

struct KernelTally {
    Words warnings;  ///< Of patterns that match nothing.
    Words errors;    ///< Of launches of kernels that were left out.
};
KernelTally tally_kernels(std::string_view tally, std::string_view only);

}  // namespace cudac::driver
