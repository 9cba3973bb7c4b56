// What the calls under one `cudac exec` have saved. Each appends a line to a file that a variable names.
#pragma once

#include "driver/invocation.hpp"

namespace cudac::driver {

constexpr const char* tally_variable = "CUDAC_TALLY_FILE";

void add_to_tally(const CallResult& result, const os::Environment& environment);
/// One line, with its line feed.
std::string describe_tally(const std::string& file);

}  // namespace cudac::driver
