// From a request, the settings and this machine to everything that the command line needs.
#pragma once

#include "builder/gpu_probe.hpp"
#include "command/compose.hpp"
#include "cudac/report.hpp"

namespace cudac::builder {

struct Preparation {
    command::Recipe recipe;
    const command::Platform* platform = nullptr;
    std::optional<toolkit::Toolkit> toolkit;  ///< Nothing for another platform's command line.
    Words destinations;
    std::string name;
    flags::Items indirect_flags;  ///< What nvcc will read from options files and its variables.
    bool only_reads_device_code = false;
};

/// The request's mixed flags, from both of its lists.
Words flag_words_of(const Request& request, const command::Platform& platform);

/// Fills in the preparation step by step, so that a caller who catches an error still knows where the output was to go.
/// Notes about the architecture go into the report.
void prepare(Preparation& preparation, const Request& request, driver::Session& session, GpuProbe& gpus,
             Report& report);

}  // namespace cudac::builder
