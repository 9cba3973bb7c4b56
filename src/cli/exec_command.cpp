#include "cli/commands.hpp"
#include "driver/stand_ins.hpp"
#include "driver/tally.hpp"
#include "os/host.hpp"
#include "os/path.hpp"
#include "os/signals.hpp"

namespace cudac::cli {

int exec_command(const Words& command) {
    if (command.empty()) throw UsageError("no command is given; write it after --, as in `cudac exec -- make`");
    if (!os::host().can_trace) throw UsageError(fmt::format("`cudac exec` does not work on {}", os::host().name));
    // A setting that is wrong would otherwise show as a compiler that does not work.
    driver::load_settings({}, os::Environment::current(), true);
    auto environment = driver::with_stand_ins(os::Environment::current());
    if (os::find_program(command[0], environment.get("PATH")).empty())
        throw Error(ExitCode::no_nvcc, "no such command: " + quoted_text(command[0]));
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
    return exit.code;
}

}  // namespace cudac::cli
