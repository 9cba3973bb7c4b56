// Checks of arrays too large for the CPU reference. Their inputs repeat, so their results do too.
#pragma once

#include <string>

#include "device_array.h"

namespace check {

// The CPU compares the first period as expect_close does, and the GPU compares all the others with it.
void expect_periodic(const std::string& what, const DeviceArray& actual, const Doubles& period, double tolerance);

}  // namespace check
