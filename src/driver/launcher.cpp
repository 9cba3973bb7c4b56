#include "driver/launcher.hpp"

#include "diagnostics/messages.hpp"
#include "driver/compile.hpp"
#include "driver/findings.hpp"
#include "driver/whole.hpp"
#include "flags/groups.hpp"
#include "os/path.hpp"
#include "os/signals.hpp"
#include "report/report_file.hpp"
#include "toolkit/toolkit.hpp"

namespace cudac::driver {
namespace {

std::string find_real_nvcc(const std::string& named, const Session& session) {
    if ((!path::has_directory(named) && os::is_program_named(named, "nvcc")) || toolkit::is_cudac(named))
        return toolkit::find_nvcc_for_launcher(session.settings, session.environment);
    auto found = os::find_program(named, session.environment.get("PATH"));
    if (found.empty()) throw Error(ExitCode::no_nvcc, fmt::format("no such nvcc: {}", quoted_text(named)));
    return found;
}

void replay_output(const Compiled& compiled, bool filter_noise) {
    diagnostics::Collector collector(true);
    os::print(os::Stream::err, compiled.warnings);
    for (const auto& [stage, exit] : compiled.stages) {
        if (stage.kind != plan::name_of(plan::StageKind::resources)) os::print(os::Stream::out, exit.out);
        if (filter_noise) collector.add(exit.err);
        for (const auto& message : std::exchange(collector.kept, {})) os::print(os::Stream::err, message.text);
        if (!filter_noise) os::print(os::Stream::err, exit.err);
        if (exit.signal != 0)
            os::print(os::Stream::err, fmt::format("nvcc error   : '{}' died due to signal {} ({})\n", stage.kind,
                                                   exit.signal, os::signal_name(exit.signal)));
    }
    for (const auto& trouble : compiled.troubles) os::print(os::Stream::err, own_message("warning", trouble).text);
}

void leave_report(const Task& task, Compiled compiled, Session& session) {
    Report report{.toolkit = {.nvcc = task.call.nvcc}, .command = task.call.argv()};
    for (const auto& item : task.call.given) {
        if (item.is("compiler-options"))
            append(report.flags.host, split(item.value, ", "));
        else if (item.is("linker-options"))
            report.flags.linker.push_back(item.value);
        else if (item.option != nullptr)
            append(report.flags.nvcc, item.spelling);
    }
    const auto exit_code = compiled.exit_code;
    add_findings(report, std::move(compiled), true, session);
    close_report(report, exit_code, session);
    try {
        report::write_into_directory(report, session.settings.report_dir);
    } catch (const Failure& error) {
        os::print(os::Stream::err, own_message("warning", fmt::format("report.dir: {}", error.what())).text);
    }
}

}  // namespace

int stand_in_for_nvcc(const std::string& nvcc, const Words& arguments) {
    Session session({}, true, {});
    const bool wants_report = !session.settings.report_dir.empty();
    const Task task{.call = flags::read_call(find_real_nvcc(nvcc, session), arguments, session.environment),
                    .list_resources = wants_report};
    session.note_call_of(task.call.nvcc);
    Compiled compiled;
    try {
        // CMake puts its launcher before whichever CUDA compiler it has.
        compiled = contains(lower(path::name(nvcc)), "nvcc") ? compile(task, session)
                                                             : Compiled{.fallback = "the compiler is not nvcc"};
    } catch (const Failure& error) {
        compiled.fallback = error.what();
    }
    if (compiled.fallback) {
        run_whole_in_place(task, session, compiled);
    } else {
        replay_output(compiled, session.settings.launcher_filter_noise);
    }
    const auto exit_code = compiled.exit_code;
    if (wants_report) leave_report(task, std::move(compiled), session);
    return exit_code;
}

}  // namespace cudac::driver
