#include <thread>

#include "cli/commands.hpp"

#include "cli/console.hpp"
#include "cli/kernel_recorder.hpp"
#include "config/layers.hpp"
#include "driver/tally.hpp"
#include "modes/kernel_choice.hpp"
#include "os/build_origin.hpp"
#include "os/compiler_names.hpp"
#include "os/host.hpp"
#include "os/interception.hpp"
#include "os/linux/interceptor_protocol.hpp"
#include "os/path.hpp"
#include "os/signals.hpp"
#include "support/pause.hpp"

namespace cudac::cli {
namespace {

/// Sends the uploads that the command's compiles hand over, so that none of them waits for a distant server.
class Uploader {
  public:
    explicit Uploader(const Words& settings) : session_(settings, true, {}) {
        auto* shared = session_.cache.shared();
        if (shared == nullptr) return;
        shared->take_over_uploads();
        thread_ = std::jthread([shared](const std::stop_token& stop) {
            constexpr std::chrono::milliseconds pause{200};
            while (pause_for(pause, stop)) shared->take_over_uploads();
        });
    }

    void finish() {
        thread_ = {};
        auto* shared = session_.cache.shared();
        if (shared == nullptr) return;
        shared->finish();
        for (const auto& warning : shared->warnings()) print_warning(warning);
    }

  private:
    driver::Session session_;
    std::jthread thread_;
};

/// The compiles are other processes, in other directories, so what --set gave reaches them as variables.
void pass_on_settings(const config::Settings& settings, os::Environment& environment) {
    for (const auto& warning : settings.warnings()) {
        if (warning.starts_with("--set")) print_warning(warning);
    }
    for (const auto& key : config::key_table()) {
        const auto setting = settings.at(std::string(key.name));
        if (setting.source != "--set") continue;
        const auto text = config::to_text(setting.value);
        auto paths = split(text, os::host().list_separator);
        for (auto& each : paths) each = path::join(os::working_directory(), each);
        environment.variables[config::variable_for(key.name)] =
            key.type == config::Type::path && config::is_path(key, text) ? join(paths, os::host().list_separator)
                                                                         : text;
    }
}

}  // namespace

int exec_command(const ExecOptions& options) {
    const auto& command = options.command;
    if (command.empty()) throw UsageError("no command is given; write it after --, as in `cudac exec -- make`");
    if (!os::host().can_trace) throw UsageError(fmt::format("`cudac exec` does not work on {}", os::host().name));
    auto environment = os::Environment::current();
    auto given = options.settings;
    if (options.explain) given.emplace_back("explain=true");
    // A setting that is wrong would otherwise show as a compiler that does not work.
    const auto settings = driver::load_settings(given, environment, true);
    pass_on_settings(settings, environment);
    if (!settings.kernels_only.empty()) {
        modes::read_patterns(settings.kernels_only);
        environment.variables[config::variable_for("kernels.only")] =
            modes::with_absolute_files(settings.kernels_only, os::working_directory());
    }
    if (!settings.kernels_only.empty() || settings.kernels_split) driver::turn_off_other_caches(environment);
    const KernelRecorder recorder(options.record_kernels, settings, environment);
    os::start_build(environment);
    if (os::find_program(command[0], environment.get("PATH")).empty())
        throw Error(ExitCode::no_nvcc, "no such command: " + quoted_text(command[0]));
    const auto library = os::install_interceptor({os::user_runtime_directory(), settings.cache_dir});

    std::optional<Uploader> uploader;
    if (!settings.cache_remote.empty()) uploader.emplace(given);
    os::Exit exit;
    {
        const os::TemporaryDirectory scratch(environment.temporary_directory());
        const auto tally = path::join(os::real_path(scratch.path()), "tally");
        os::write_file(tally, "");
        exit = os::run({.argv = command,
                        .environment = os::with_interceptor(environment, library, tally),
                        .share_streams = true,
                        .may_outlast_interrupt = true});
        auto lines = os::read_file_or_nothing(tally);
        // No interceptor saw this one start.
        if (os::names_host_compiler(command[0]) || os::is_program_named(command[0], "nvcc") ||
            path::name(command[0]) == "sudo")
            lines += os::interceptor_protocol::launched + command[0];
        os::print(os::Stream::err, driver::describe_tally(lines, environment));
        const auto [warnings, errors] = driver::tally_kernels(lines, settings.kernels_only);
        for (const auto& warning : warnings) os::print(os::Stream::err, fmt::format("cudac: warning: {}\n", warning));
        for (const auto& error : errors) os::print(os::Stream::err, fmt::format("cudac: error: {}\n", error));
        if (!errors.empty() && exit.ok()) exit.code = 1;
    }
    recorder.finish();
    if (exit.signal != 0) os::die_by_signal(exit.signal);
    os::take_pending_signal();
    if (uploader) uploader->finish();
    return exit.code;
}

}  // namespace cudac::cli
