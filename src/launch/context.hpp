#pragma once

#include "cache/action_cache.hpp"

namespace cudac::launch {

struct ResumeLimits {
    std::function<std::uint64_t()> max_memory;
    std::uint64_t idle_timeout_s = 0;
};

/// What every tool of a call is run with.
struct ExecutionContext {
    const os::Environment& environment;
    std::string working_directory;
    cache::ActionCache& cache;
    /// If set, it is told what each tool read or looked for, from any thread.
    std::function<void(const Words& paths)> on_inputs = {};
    ResumeLimits resume = {};
};

using Variables = std::map<std::string, std::string>;

/// The environment without the credentials of the shared cache.
inline os::Environment environment_for_children(os::Environment environment) {
    std::erase_if(environment.variables, [](const auto& entry) {
        return starts_with_any(entry.first, {"CUDAC_REMOTE_TOKEN", "CUDAC_REMOTE_USER"});
    });
    return environment;
}

}  // namespace cudac::launch
