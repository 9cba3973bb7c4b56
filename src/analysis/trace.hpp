// Reads the file of `nvcc --fdevice-time-trace`: Chrome's trace format, with a process for each stage. Within cicc
// there is an event for each header, template instance and optimised function, and within ptxas one for each kernel.
// A trace can have hundreds of megabytes, so it is read as a stream, and only 32 bytes are kept of an event.
#pragma once

#include "analysis/costs.hpp"

namespace cudac::analysis {

/// Relative paths of headers start from `directory`. Throws Failure, which names the file, if it is no such trace.
SourceCosts read_trace(const std::string& file, const std::string& directory);

}  // namespace cudac::analysis
