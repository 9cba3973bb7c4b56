// What one run of cudac has from its start: the environment, the settings, the cache and make's jobserver.
#pragma once

#include "config/settings.hpp"
#include "driver/mode_settings.hpp"
#include "engine/graph_run.hpp"
#include "flags/call.hpp"
#include "launch/dispatcher.hpp"
#include "launch/tool_query.hpp"
#include "os/lock.hpp"
#include "passes/shortcut.hpp"
#include "plan/base_dir.hpp"

namespace cudac::driver {

/// Told of what happens while a build is still running.
struct Listener {
    std::function<void(const std::string&)> on_notice = [](const std::string&) {};
    std::function<void(const engine::Progress&)> on_progress = {};
    /// Names that the build read or looked for. It is called from any thread.
    std::function<void(const Words&)> on_inputs = {};
    /// Given a job for `make_heads`, which may be done in the idle time that follows.
    std::function<void(const std::string&)> on_compiled_alone = {};
};

config::Settings load_settings(const Words& set, const os::Environment& environment, bool ignore_theano);

class Session {
  public:
    Session(const Words& set, bool ignore_theano, Listener listener);
    ~Session();
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;

    /// Waits as compile.wait and compile.timeout say. Nothing if it gave up, if the holder is suspended, or if no
    /// lock can be had there.
    std::optional<os::FileLock> wait_for_lock(const std::string& path) const;
    [[nodiscard]] plan::BaseDirs base_dirs(const flags::Call& call) const;
    [[nodiscard]] launch::RemoteOptions remote_options() const;
    /// Names the nvcc that is about to be called to any cudac below it.
    void note_call_of(const std::string& nvcc);

    const Words given_settings;
    const Stopwatch clock;
    const double started_at_ms;
    os::Environment environment;
    const std::unique_ptr<os::Jobserver> jobserver;
    const config::Settings settings;
    const Listener listener;
    const passes::Selection shortcuts;
    const ModeSettings mode_settings;
    Words warnings;  ///< About the settings.
    cache::ActionCache cache;
    const launch::ExecutionContext context;
};

}  // namespace cudac::driver
