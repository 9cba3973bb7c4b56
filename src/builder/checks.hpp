// Faults in a finished build that nvcc lets through, and the limits that CI may set.
#pragma once

#include "cudac/report.hpp"
#include "cudac/request.hpp"
#include "driver/kernels.hpp"
#include "os/cuda_driver.hpp"

namespace cudac::builder {

/// A shared library may leave symbols unresolved, and then fails only when it is loaded.
void warn_of_unlinked_libraries(Report& report);
void warn_of_wrong_gpu(Report& report, const os::Gpu& gpu);
/// Python imports NAME only if the library defines PyInit_NAME.
void warn_of_missing_entry_point(Report& report);

/// An error for each kernel that is past a limit, and a warning for each whose figures are not final.
std::vector<Report::Diagnostic> check_gates(const driver::KernelList& list, const Request& request);

}  // namespace cudac::builder
