#pragma once

#include "support/text.hpp"

namespace cudac::driver {

/// `cudac nvcc`: nvcc's outputs, messages and exit code. `nvcc` is a path, or a name to look for.
int stand_in_for_nvcc(const std::string& nvcc, const Words& arguments);

}  // namespace cudac::driver
