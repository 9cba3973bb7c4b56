#include "driver/mode_settings.hpp"

#include "modes/kernel_choice.hpp"
#include "os/build_origin.hpp"
#include "os/path.hpp"

namespace cudac::driver {
namespace {

/// The cache that this process would put a result into; empty if it is not known to have one.
/// ccache does not stay among the ancestors when it is turned off.
std::string cache_of(const Words& command, const os::Environment& environment) {
    for (std::size_t i = 0; i < command.size(); ++i) {
        auto name = path::name(command[i]);
        const bool is_script =
            i > 0 && path::name(command[0]).starts_with("python") && (i == 1 || command[i - 1] == "-m");
        if (i > 0 && !is_script) continue;
        if (is_one_of(name, {"ccache", "sccache", "buildcache"})) return name;
        if ((name == "pip" || name.starts_with("pip3")) && environment.get("PIP_NO_CACHE_DIR").empty() &&
            !has(command, "--no-cache-dir"))
            return "pip";
        if (name == "uv" && !is_one_of(environment.get("UV_NO_CACHE"), {"1", "true"}) && !has(command, "--no-cache"))
            return name;
    }
    return "";
}

}  // namespace

ModeSettings::ModeSettings(const config::Settings& settings, const os::Environment& environment) {
    if (!settings.kernels_only.empty()) modes.only = modes::read_patterns(settings.kernels_only);
    if (settings.kernels_split)
        modes.parts =
            settings.job_limit() + (settings.remote_launcher.empty() ? 0 : static_cast<unsigned>(settings.remote_jobs));
    if (!modes.is_on()) return;
    for (const auto& command : os::commands_of_ancestors()) {
        const auto cache = cache_of(command, environment);
        if (cache.empty()) continue;
        refusal = fmt::format("{} is not applied: {} could give the result to a full build{}",
                              modes.only ? "kernels.only" : "kernels.split", cache,
                              is_one_of(cache, {"sccache", "buildcache"}) ? "" : ". `cudac exec` turns its cache off");
        modes = {};
        return;
    }
}

void turn_off_other_caches(os::Environment& environment) {
    for (const auto* name : {"CCACHE_DISABLE", "PIP_NO_CACHE_DIR", "UV_NO_CACHE"}) environment.variables[name] = "1";
}

}  // namespace cudac::driver
