// Faults in a finished build that nvcc lets through, and the limits that CI may set.
#pragma once

#include "cudac/report.hpp"
#include "cudac/request.hpp"
#include "os/cuda_driver.hpp"

namespace cudac::driver {

/// A shared library may leave symbols unresolved, and then fails only when it is loaded.
void warn_of_unlinked_libraries(Report& report);
void warn_of_wrong_gpu(Report& report, const os::Gpu& gpu);
/// False, with an error for each, if a kernel is past a limit.
bool check_gates(Report& report, const Request& request);

}  // namespace cudac::driver
