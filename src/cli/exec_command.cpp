#include <thread>

#include "cli/commands.hpp"
#include "driver/stand_ins.hpp"
#include "driver/tally.hpp"
#include "os/host.hpp"
#include "os/path.hpp"
#include "os/signals.hpp"
#include "support/pause.hpp"

namespace cudac::cli {
namespace {

/// Sends the uploads that the command's compiles hand over, so that none of them waits for a distant server.
class Uploader {
  public:
    Uploader() {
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
        for (const auto& warning : shared->warnings())
            os::print(os::Stream::err, fmt::format("cudac: warning: {}\n", warning));
    }

  private:
    driver::Session session_{{}, true, {}};
    std::jthread thread_;
};

}  // namespace

int exec_command(const Words& command) {
    if (command.empty()) throw UsageError("no command is given; write it after --, as in `cudac exec -- make`");
    if (!os::host().can_trace) throw UsageError(fmt::format("`cudac exec` does not work on {}", os::host().name));
    // A setting that is wrong would otherwise show as a compiler that does not work.
    const auto settings = driver::load_settings({}, os::Environment::current(), true);
    auto environment = driver::with_stand_ins(os::Environment::current());
    if (os::find_program(command[0], environment.get("PATH")).empty())
        throw Error(ExitCode::no_nvcc, "no such command: " + quoted_text(command[0]));
    std::optional<Uploader> uploader;
    if (!settings.cache_remote.empty()) uploader.emplace();
    os::Exit exit;
    {
        const os::TemporaryDirectory scratch(environment.temporary_directory());
        const auto tally = environment.variables[driver::tally_variable] = path::join(scratch.path(), "tally");
        os::write_file(tally, "");
        exit = os::run(
            {.argv = command, .environment = environment, .share_streams = true, .may_outlast_interrupt = true});
        os::print(os::Stream::err, driver::describe_tally(tally));
    }
    if (exit.signal != 0) os::die_by_signal(exit.signal);
    os::take_pending_signal();
    if (uploader) uploader->finish();
    return exit.code;
}

}  // namespace cudac::cli
