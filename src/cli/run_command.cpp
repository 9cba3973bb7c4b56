#include "builder/generated.hpp"
#include "builder/outputs.hpp"
#include "cli/commands.hpp"
#include "execute/context.hpp"
#include "os/path.hpp"
#include "os/signals.hpp"
#include "support/stopwatch.hpp"

namespace cudac::cli {
namespace {

/// Where `run` builds its program. Equal requests share a path, so a rerun hits the cache; different ones never
/// overwrite each other.
std::string place_for_program(const Request& request, const os::Environment& environment) {
    os::Hasher hasher;
    hasher.add(os::working_directory()).add(request.unity ? "unity" : "").add(request.hide_symbols ? "hidden" : "");
    for (const auto* list :
         {&request.sources, &request.flags, &request.libraries, &request.include_dirs, &request.library_dirs,
          &request.defines, &request.run_paths, &request.architectures, &request.settings}) {
        hasher.add(*list);
    }
    for (const auto& [name, value] : environment.variables) hasher.add(name).add(value);
    if (has(request.sources, "-")) hasher.add(fmt::to_string(os::wall_clock_ns()));
    return path::join(builder::lasting_directory(hasher.digest(), environment, true), builder::name_of_output(request));
}

void show_timings(std::vector<double> times_ms) {
    std::sort(times_ms.begin(), times_ms.end());
    const auto median = (times_ms[times_ms.size() / 2] + times_ms[(times_ms.size() - 1) / 2]) / 2;
    os::print(os::Stream::err, fmt::format("cudac: {} runs: min {:.2f} ms, median {:.2f} ms, max {:.2f} ms\n",
                                           times_ms.size(), times_ms.front(), median, times_ms.back()));
}

}  // namespace

int run_command(RunOptions options) {
    const auto environment = os::Environment::current();
    auto& request = options.build.request;
    request.kind = Kind::executable;
    if (request.output.empty() && !request.sources.empty()) {
        request.output =
            request.name.empty() ? place_for_program(request, environment) : builder::name_of_output(request);
        options.build.no_report = options.build.no_report || request.name.empty();
    }
    request.output = os::program_file(request.output);
    options.build.no_summary = true;
    if (const int code = build_command(options.build); code != 0 || request.dry_run) return code;

    os::Launch launch{.argv = {path::join(".", request.output)},
                      .environment = execute::environment_for_children(environment),
                      .share_streams = true,
                      .may_outlast_interrupt = true};
    append(launch.argv, options.arguments);
    std::vector<double> times_ms;
    do {
        const Stopwatch clock;
        const auto exit = os::run(launch);
        if (exit.signal != 0) os::die_by_signal(exit.signal);
        // A program that dealt with a signal by itself decides how the run ends.
        if (os::take_pending_signal() != 0 || !exit.ok()) return exit.code;
        times_ms.push_back(clock.elapsed_ms());
    } while (times_ms.size() < options.repeat);
    if (options.repeat > 0) show_timings(times_ms);
    return 0;
}

}  // namespace cudac::cli
