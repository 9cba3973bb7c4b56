// From a request, the settings and this machine to everything that the command line needs.
#pragma once

#include "command/compose.hpp"
#include "cudac/report.hpp"
#include "driver/gpu_probe.hpp"

namespace cudac::driver {

struct Preparation {
    command::Recipe recipe;
    const command::Platform* platform = nullptr;
    std::optional<toolkit::Toolkit> toolkit;  ///< Nothing for another platform's command line.
    Words destinations;
    std::string name;
};

/// Fills in the preparation step by step, so that a caller who catches an error still knows where the output was to go.
/// Notes about the architecture go into the report.
void prepare(Preparation& preparation, const Request& request, Session& session, GpuProbe& gpus, Report& report);

}  // namespace cudac::driver
