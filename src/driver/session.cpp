#include "driver/session.hpp"

#include "cache/maintenance.hpp"
#include "os/host.hpp"
#include "os/interception.hpp"
#include "os/machine.hpp"
#include "os/path.hpp"
#include "os/signals.hpp"
#include "support/log.hpp"
#include "support/shell.hpp"
#include "toolkit/toolkit.hpp"

namespace cudac::driver {

namespace {

/// Cargo hands its jobserver to build scripts under a name of its own.
std::unique_ptr<os::Jobserver> connect_jobserver(const os::Environment& environment) {
    auto cargos = os::Jobserver::connect(environment.get("CARGO_MAKEFLAGS"));
    return cargos ? std::move(cargos) : os::Jobserver::connect(environment.get("MAKEFLAGS"));
}

}  // namespace

config::Settings load_settings(const Words& set, const os::Environment& environment, bool ignore_theano) {
    return config::Settings({set, environment, os::working_directory(), os::process_id(), ignore_theano});
}

Session::Session(const Words& set, bool ignore_theano, Listener events)
    : given_settings(set),
      started_at_ms(static_cast<double>(os::wall_clock_ns()) / 1e6),
      environment(os::without_interceptor(os::Environment::current())),
      jobserver(connect_jobserver(environment)),
      settings(load_settings(set, environment, ignore_theano)),
      listener(std::move(events)),
      shortcuts(settings.shortcuts_on, settings.shortcuts_off),
      mode_settings(settings, environment),
      warnings(settings.warnings()),
      cache(os::host().can_trace && settings.cache_enabled ? settings.cache_dir : "", environment, shortcuts.names()),
      context{environment,
              os::working_directory(),
              cache,
              listener.on_inputs,
              {[this] { return settings.resume_memory_limit(); }, settings.resume_idle_timeout}} {
    if (listener.on_inputs)
        cache.observe_with(
            [this](const cache::Dependencies& dependencies) { listener.on_inputs(dependencies.paths()); });
    append(warnings, shortcuts.warnings());
    try {
        if (!settings.log_file.empty()) log::open(settings.log_file);
    } catch (const Failure& error) {
        listener.on_notice(fmt::format("log.file: {}", error.what()));
    }
    for (const auto& warning : warnings) log::debug("settings: {}", warning);
    if (const auto& url = settings.cache_remote; cache.is_on() && !url.empty()) {
        const cache::SharedStore::Options options{url, settings.cache_remote_read_only,
                                                  static_cast<unsigned>(settings.cache_remote_timeout),
                                                  settings.users_cache_remote()};
        cache.share_through(options, environment);
    }
}

Session::~Session() {
    cache.stop_sharing();
    try {
        cache::close_store(cache.store(), settings.cache_max_size);
    } catch (...) {
        // Trimming can be interrupted, and the next build takes it up.
        return;
    }
}

std::optional<os::FileLock> Session::wait_for_lock(const std::string& path) const {
    constexpr unsigned pause_ms = 10;
    const auto patience_ms = 1000.0 * static_cast<double>(settings.compile_wait);
    const auto timeout_ms = 1000.0 * static_cast<double>(settings.compile_timeout);
    const Stopwatch waited;
    for (bool has_spoken = false; !path.empty(); os::sleep_ms(pause_ms)) {
        try {
            if (auto lock = os::FileLock::try_take(path)) return lock;
        } catch (const Failure&) {
            break;
        }
        if (timeout_ms > 0 && os::FileLock::is_holder_suspended(path)) {
            listener.on_notice(fmt::format("no longer waiting for {}, which is suspended", os::FileLock::holder(path)));
            break;
        }
        if (timeout_ms > 0 && waited.elapsed_ms() > timeout_ms) {
            listener.on_notice(fmt::format("no longer waiting for {} (compile.timeout)", os::FileLock::holder(path)));
            break;
        }
        if (waited.elapsed_ms() > patience_ms && !std::exchange(has_spoken, true)) {
            listener.on_notice(
                fmt::format("waiting for {}, which is building the same thing", os::FileLock::holder(path)));
        }
    }
    return std::nullopt;
}

plan::BaseDirs Session::base_dirs(const flags::Call& call) const {
    if (settings.cache_base_dir.empty()) return {};
    const auto inputs = call.inputs();
    plan::BaseDirs base_dirs;
    for (const auto& directory : settings.base_directories(inputs.empty() ? "-" : inputs[0])) {
        base_dirs.real.push_back(os::real_path(directory));
        const auto given = path::normal(directory);
        if (const auto real = os::real_path(given); path::is_absolute(given) && real != given)
            base_dirs.links[given] = real;
    }
    return base_dirs;
}

launch::RemoteOptions Session::remote_options() const {
    auto command = shell::split(settings.remote_launcher);
    auto worker = settings.remote_worker.empty() ? os::own_executable() : settings.remote_worker;
    // ssh hands its words to a shell. A path that the user has quoted for that already stays as it is.
    const bool is_ssh = std::ranges::any_of(command, [](const auto& word) { return path::name(word) == "ssh"; });
    if (is_ssh && (settings.remote_worker.empty() || (path::is_absolute(worker) && !has_any_of(worker, "'\"\\$"))))
        worker = shell::quote(worker);
    if (!command.empty()) append(command, {worker, "worker"});
    return {command, static_cast<unsigned>(settings.remote_jobs), settings.remote_min_stage_ms,
            static_cast<unsigned>(settings.remote_timeout)};
}

void Session::note_call_of(const std::string& nvcc) {
    auto called = environment.list(toolkit::called_variable);
    add_once(called, nvcc);
    environment.variables[toolkit::called_variable] = join(called, os::host().list_separator);
}

}  // namespace cudac::driver
