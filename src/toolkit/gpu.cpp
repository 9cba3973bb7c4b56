#include "toolkit/gpu.hpp"

#include "support/error.hpp"

namespace cudac::toolkit {
namespace {

std::string why_missing(const os::CudaDriver& driver) {
    if (driver.library.empty()) return "no NVIDIA driver is installed";
    if (driver.error != 0 && driver.error != os::CudaDriver::no_device)
        return fmt::format("the NVIDIA driver fails with error {}", driver.error);
    if (driver.gpus.empty()) return "no GPU is visible";
    return fmt::format("only {}{}", driver.gpus.size(),
                       driver.gpus.size() == 1 ? " GPU is visible" : " GPUs are visible");
}

}  // namespace

void require_cuda_enabled(const config::Settings& settings) {
    if (!settings.cuda_enabled) {
        throw UsageError(fmt::format("CUDA is turned off: cuda.enabled is false ({})",
                                     settings.source_of(&config::Values::cuda_enabled)));
    }
    if (settings.force_device && settings.device == "cpu" && settings.source_of(&config::Values::device) != "default" &&
        settings.init_gpu_device.empty()) {
        throw UsageError(fmt::format("CUDA is turned off: force_device is true ({}) and device is cpu ({})",
                                     settings.source_of(&config::Values::force_device),
                                     settings.source_of(&config::Values::device)));
    }
}

GpuChoice choose_gpu(const config::Settings& settings, const os::CudaDriver& driver) {
    const bool is_cpu = settings.device == "cpu";
    const auto* key = is_cpu ? "init_gpu_device" : "device";
    const auto& name = is_cpu ? settings.init_gpu_device : settings.device;
    const auto index = leading_number(name.substr(std::min(name.find_first_of("0123456789"), name.size())));
    if (index < driver.gpus.size()) {
        const auto& gpu = driver.gpus[index];
        return {gpu, fmt::format("GPU {}: {} (sm_{})", index, gpu.name, gpu.capability), !name.empty()};
    }
    const auto reason =
        fmt::format("{}{}", name.empty() ? "" : fmt::format("{} is {}, but ", key, name), why_missing(driver));
    if (settings.force_device) throw UsageError(fmt::format("force_device is true, and {}", reason));
    return {std::nullopt, reason, !name.empty()};
}

std::string architecture_for(const os::Gpu& gpu, const Words& supported) {
    auto own = fmt::format("sm_{}", gpu.capability);
    if (has(supported, own)) return own;
    const auto older = std::find_if(supported.rbegin(), supported.rend(), [&](const std::string& name) {
        return leading_number(name.substr(3)) < gpu.capability;
    });
    return older == supported.rend() ? own : "compute_" + older->substr(3);
}

bool can_run(const os::Gpu& gpu, const Words& targets) {
    return std::any_of(targets.begin(), targets.end(), [&](const std::string& target) {
        const auto number = leading_number(target.substr(target.find('_') + 1));
        if (target.ends_with('a')) return number == gpu.capability;
        const bool needs_same_family = target.starts_with("sm_") || target.ends_with('f');
        return number <= gpu.capability && (!needs_same_family || number / 10 == gpu.capability / 10);
    });
}

}  // namespace cudac::toolkit
