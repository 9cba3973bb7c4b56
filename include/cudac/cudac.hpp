// `cudac build` as a function.
#pragma once

#include "cudac/report.hpp"
#include "cudac/request.hpp"

namespace cudac {

/// Builds in the working directory, with the settings that the environment and the settings files give.
/// Prints nothing and writes no report file. Every failure, a bad request included, comes back in the report.
Report build(const Request& request);

}  // namespace cudac
