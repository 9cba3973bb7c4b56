// What stands in the place of a kernel that is left out, so that launching it cannot pass silently.
//
// A launch by <<<...>>> goes through the kernel's function in the stub, which names the kernel and ends the program.
// Any other launch reaches the GPU, where the kernel fails an assertion that names it. The program may never look at
// that error, so the stub also asks for it when the program exits.
#pragma once

#include "modes/listing.hpp"

namespace cudac::modes {

/// Each kernel that has a mark fails an assertion.
std::string with_failing_kernels(std::string_view ptx);

/// The program also says that it is partial when it is loaded.
std::string with_failing_launches(std::string_view stub, const Words& left_out);

/// Under `cudac exec`, a launch that fails so adds a line to the tally that starts with this, since a test runner may
/// swallow what the program prints.
constexpr std::string_view launch_in_tally = "left out ";

}  // namespace cudac::modes
