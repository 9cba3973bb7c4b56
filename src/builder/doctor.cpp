#include "builder/doctor.hpp"

#include "builder/build.hpp"
#include "os/host.hpp"
#include "os/path.hpp"
#include "snapshot/head_store.hpp"
#include "toolkit/gpu.hpp"
#include "toolkit/toolkit.hpp"

namespace cudac::builder {
namespace {

constexpr std::string_view trial_source = R"(#include <cstdio>
__global__ void square(int* values) { values[threadIdx.x] = threadIdx.x * threadIdx.x; }
int main() {
    int host[32] = {}, *device = nullptr;
    cudaError_t status = cudaMalloc(&device, sizeof host);
    if (status == cudaSuccess) square<<<1, 32>>>(device), status = cudaGetLastError();
    if (status == cudaSuccess) status = cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost);
    std::puts(status != cudaSuccess ? cudaGetErrorString(status) : host[31] == 961 ? "right" : "wrong numbers");
    return status != cudaSuccess || host[31] != 961;
}
)";

Check check_settings(const driver::Session& session) {
    const auto& warnings = session.warnings;
    if (warnings.empty()) return {"settings", "ok", "all are valid"};
    return {"settings", "warning", join(warnings, "; "),
            "Correct them; `cudac config` shows each value and its source"};
}

Check check_toolkit(driver::Session& session, toolkit::Version& version) {
    try {
        const auto toolkit = toolkit::find_toolkit(session.settings, session.environment);
        launch::ToolQuery query(session.context);
        version = toolkit::nvcc_version(toolkit.nvcc, query.as_function());
        if (version.major == 0)
            return {"toolkit", "failed", toolkit.nvcc + " does not give its version",
                    "Install the toolkit again, or name another with CUDA_HOME"};
        auto detail = fmt::format("{} is {}, found by {}", toolkit.nvcc, version.text(), toolkit.found_by);
        for (const auto& other : toolkit::installed_toolkits(session.environment)) {
            if (os::real_path(other.nvcc) != os::real_path(toolkit.nvcc))
                detail += fmt::format("; also installed: {}", other.nvcc);
        }
        if (version.major < 12)
            return {"toolkit", "warning", detail, "cudac is tested with 12.0 and later; install a newer toolkit"};
        return {"toolkit", "ok", detail};
    } catch (const Error& error) {
        return {"toolkit", "failed", error.what(),
                "Install a CUDA toolkit, or name one with CUDA_HOME or the setting cuda.root"};
    }
}

Check check_driver(const os::CudaDriver& driver, toolkit::Version toolkit) {
    if (driver.library.empty()) return {"driver", "skipped", "none is installed; building needs none"};
    const toolkit::Version newest{driver.version / 1000, driver.version % 1000 / 10};
    const auto detail = fmt::format("it runs CUDA up to {}, and the toolkit is {}", newest.text(), toolkit.text());
    if (driver.error == os::CudaDriver::no_device) return {"driver", "ok", detail};
    if (driver.error != 0)
        return {"driver", "failed", fmt::format("{} fails to start, with error {}", driver.library, driver.error),
                "Run nvidia-smi; after a driver update, reboot"};
    if (newest.major < toolkit.major)
        return {"driver", "failed", detail,
                fmt::format("Update the driver, or build with a toolkit of version {}.x", newest.major)};
    if (newest < toolkit)
        return {"driver", "warning", detail,
                "Machine code will run, but not this toolkit's PTX: build for the GPU's own architecture, or update "
                "the driver"};
    return {"driver", "ok", detail};
}

Check check_gpus(const os::CudaDriver& driver) {
    Words names;
    for (const auto& gpu : driver.gpus) names.push_back(fmt::format("{} (sm_{})", gpu.name, gpu.capability));
    return names.empty() ? Check{"gpu", "skipped", "none is visible"} : Check{"gpu", "ok", join(names, ", ")};
}

Check check_cache(driver::Session& session) {
    if (!os::host().can_trace) return {"cache", "skipped", fmt::format("there is none on {}", os::host().name)};
    if (!session.cache.is_on()) return {"cache", "skipped", "cache.enabled is false"};
    auto& store = session.cache.store();
    const auto key = os::digest_of("doctor");
    const auto token = fmt::to_string(os::wall_clock_ns());
    store.write(cache::EntryKind::note, key, token);
    if (store.read(cache::EntryKind::note, key) != token)
        return {"cache", "failed", store.fault(), "Make it writable, or set cache.dir to another place"};
    if (auto* shared = session.cache.shared()) {
        if (const auto problem = shared->probe(); !problem.empty())
            return {"cache", "failed", problem, "Check cache.remote, and CUDAC_REMOTE_TOKEN or your AWS keys"};
    }
    return {"cache", "ok",
            fmt::format("{} holds {} of {} MB", store.directory(), store.counters()["bytes"] >> 20U,
                        session.settings.cache_max_size >> 20U)};
}

Check check_resuming(driver::Session& session) {
    const auto& settings = session.settings;
    if (!session.cache.is_on()) return {"resume", "skipped", "it needs the cache"};
    if (!has(session.shortcuts.names(), "resume") || settings.resume_idle_timeout == 0 ||
        settings.resume_memory_limit() == 0)
        return {"resume", "skipped", "it is turned off"};
    const snapshot::HeadStore heads(settings.cache_dir, settings.resume_memory_limit());
    auto obstacle = os::SharedDirectory::obstacle();
    if (obstacle.empty()) obstacle = heads.obstacle();
    if (obstacle.empty() && !snapshot::can_listen_in(snapshot::heads_directory()))
        obstacle = "no socket can be made in /tmp";
    if (!obstacle.empty())
        return {"resume", "warning", "no compiler can wait after its headers: " + obstacle,
                "Remove that cause to speed up edits"};
    return {"resume", "ok",
            fmt::format("{} heads are kept, within {} MB", heads.list().size(), settings.resume_memory_limit() >> 20U)};
}

void add_trial(std::vector<Check>& checks, const Words& set, const driver::Session& session, bool has_gpu) {
    const os::TemporaryDirectory scratch(session.environment.temporary_directory());
    const auto source = scratch.path() + "/trial.cu";
    const auto program = os::program_file(scratch.path() + "/trial");
    os::write_file(source, trial_source);
    const auto report = cudac::build(
        {.sources = {source}, .output = program, .kind = Kind::executable, .settings = set, .use_cache = false});
    const auto error = std::find_if(report.diagnostics.begin(), report.diagnostics.end(),
                                    [](const auto& each) { return each.severity == "error"; });
    const bool failed = error != report.diagnostics.end();
    const bool blames_compiler = failed && contains(error->hint, "nvcc.compiler_bindir");
    if (blames_compiler)
        checks.push_back({"host compiler", "failed", error->message, error->hint});
    else
        checks.push_back(
            {"host compiler", report.toolkit.host_compiler.empty() ? "skipped" : "ok", report.toolkit.host_compiler});

    if (failed)
        checks.push_back({"build", "failed", error->message,
                          error->hint.empty() ? "Check nvcc.flags in `cudac config`, and that the toolkit is complete"
                                              : error->hint});
    else if (report.fallback && os::host().can_trace)
        checks.push_back({"build", "warning", "it works, but went to nvcc whole: " + *report.fallback,
                          "Remove that cause to get cudac's speed"});
    else
        checks.push_back({"build", "ok",
                          fmt::format("a small kernel builds{}{}", report.architectures.empty() ? "" : " for ",
                                      join(report.architectures, ", "))});

    if (failed || !has_gpu)
        return checks.push_back({"run", "skipped", failed ? "the build failed" : "there is no GPU"});
    const auto exit = os::run({{program}, launch::environment_for_children(session.environment)});
    if (exit.ok()) return checks.push_back({"run", "ok", "the kernel gives the right numbers"});
    checks.push_back(
        {"run", "failed", std::string(trim(exit.out + exit.err)),
         "Check that the driver is as new as the toolkit, and that nvcc.flags names no other architecture"});
}

}  // namespace

std::vector<Check> examine_machine(const Words& set) {
    std::optional<driver::Session> session;
    try {
        session.emplace(set, false, driver::Listener());
    } catch (const UsageError& error) {
        return {{"settings", "failed", error.what(), "Correct it, and run `cudac doctor` again"}};
    }
    const auto driver = os::CudaDriverQuery().wait();
    toolkit::Version version;
    std::vector<Check> checks{check_settings(*session),      check_toolkit(*session, version),
                              check_driver(driver, version), check_gpus(driver),
                              check_cache(*session),         check_resuming(*session)};
    if (version.major > 0) add_trial(checks, set, *session, !driver.gpus.empty());
    return checks;
}

}  // namespace cudac::builder
