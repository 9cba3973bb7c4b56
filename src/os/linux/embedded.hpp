// The preloaded libraries travel inside cudac, so that one file is a whole installation.
#pragma once

#include <string_view>

namespace cudac::os {

std::string_view tracer_bytes();
std::string_view interceptor_bytes();
std::string_view recorder_bytes();

}  // namespace cudac::os
