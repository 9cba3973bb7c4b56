// Which GPU the settings select, and so which architecture to build for.
#pragma once

#include <optional>

#include "config/settings.hpp"
#include "os/cuda_driver.hpp"

namespace cudac::toolkit {

struct GpuChoice {
    std::optional<os::Gpu> gpu;
    std::string reason;  ///< Names the GPU, or says why there is none.
    bool was_asked_for = false;
};

/// Throws UsageError if the settings turn CUDA off.
void require_cuda_enabled(const config::Settings& settings);

/// Throws UsageError if the GPU is missing and force_device is set.
GpuChoice choose_gpu(const config::Settings& settings, const os::CudaDriver& driver);

/// Its own machine code; for a GPU that is newer than the toolkit, the newest PTX.
std::string architecture_for(const os::Gpu& gpu, const Words& supported);

/// Whether any of the targets, "sm_80" or "compute_90a", gives code that the GPU can run.
bool can_run(const os::Gpu& gpu, const Words& targets);

}  // namespace cudac::toolkit
