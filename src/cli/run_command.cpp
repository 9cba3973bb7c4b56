#include "builder/generated.hpp"
#include "builder/outputs.hpp"
#include "cli/commands.hpp"
#include "cli/kernel_recorder.hpp"
#include "launch/context.hpp"
#include "os/path.hpp"
#include "os/signals.hpp"
#include "support/stopwatch.hpp"

namespace cudac::cli {
namespace {

void show_timings(std::vector<double> times_ms) {
    std::sort(times_ms.begin(), times_ms.end());
    const auto median = (times_ms[times_ms.size() / 2] + times_ms[(times_ms.size() - 1) / 2]) / 2;
    os::print(os::Stream::err, fmt::format("cudac: {} runs: min {:.2f} ms, median {:.2f} ms, max {:.2f} ms\n",
                                           times_ms.size(), times_ms.front(), median, times_ms.back()));
}

/// `run` runs the program once. Returns the first failure, if there is one.
os::Exit run_repeatedly(const RunOptions& options, const std::function<os::Exit(const os::Launch&)>& run) {
    os::Launch launch{.argv = {path::join(".", options.build.request.output)},
                      .environment = launch::environment_for_children(os::Environment::current()),
                      .share_streams = true,
                      .may_outlast_interrupt = true};
    append(launch.argv, options.arguments);
    const KernelRecorder recorder(options.record_kernels,
                                  driver::load_settings(options.build.request.settings, launch.environment, false),
                                  launch.environment);
    std::vector<double> times_ms;
    os::Exit exit;
    do {
        const Stopwatch clock;
        exit = run(launch);
        times_ms.push_back(clock.elapsed_ms());
    } while (exit.ok() && os::pending_signal() == 0 && times_ms.size() < options.repeat);
    recorder.finish();
    if (exit.ok() && times_ms.size() == options.repeat) show_timings(times_ms);
    return exit;
}

/// A newer save ends the program, and the program's own end does not end the watch.
void run_until_change(const RunOptions& options) {
    const auto exit = run_repeatedly(options, [](const os::Launch& launch) {
        os::Process program(launch);
        while (program.is_running()) os::sleep_ms(1);
        return program.wait();
    });
    if (exit.ok()) return;
    os::print(os::Stream::err, exit.signal != 0
                                   ? fmt::format("cudac: the program was ended by {}\n", os::signal_name(exit.signal))
                                   : fmt::format("cudac: the program exited with {}\n", exit.code));
}

}  // namespace

int run_command(RunOptions options) {
    auto& request = options.build.request;
    request.kind = Kind::executable;
    if (request.output.empty() && !request.sources.empty()) {
        const auto name = builder::name_of_output(request);
        request.output = request.name.empty() ? private_output(request, name, true) : name;
        options.build.no_report = options.build.no_report || request.name.empty();
    }
    request.output = os::program_file(request.output);
    options.build.no_summary = true;
    if (options.build.watch) return watch(options.build, [&](const builder::Built&) { run_until_change(options); });
    if (const int code = build_command(options.build); code != 0 || request.dry_run) return code;

    const auto exit = run_repeatedly(options, os::run);
    if (exit.signal != 0) os::die_by_signal(exit.signal);
    // A program that dealt with a signal by itself decides how the run ends.
    os::take_pending_signal();
    return exit.code;
}

}  // namespace cudac::cli
