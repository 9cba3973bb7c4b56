// What an edit did to each kernel: its resources, how many instructions of each kind it has, and its code.
#pragma once

#include "cli/device_code.hpp"

namespace cudac::cli {

/// As text or JSON. Kernels are paired by name and architecture.
std::string describe_kernel_changes(const DeviceCode& before, const DeviceCode& after, const InspectOptions& options);

}  // namespace cudac::cli
