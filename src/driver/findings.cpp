#include "driver/findings.hpp"

#include "diagnostics/hints.hpp"
#include "diagnostics/messages.hpp"
#include "os/path.hpp"
#include "os/signals.hpp"
#include "report/summary.hpp"

namespace cudac::driver {
namespace {

std::string compiler_advice(const Report& report, const Session& session, const toolkit::Ask& ask,
                            std::string_view family, unsigned newest) {
    const auto& compiler = report.toolkit.host_compiler;
    const auto version = compiler.empty() ? "" : ask({compiler, "-dumpfullversion", "-dumpversion"}).out;
    auto advice = fmt::format("nvcc {} accepts {} up to version {}, and {} is {}. ", report.toolkit.version, family,
                              newest, compiler, trim(version));
    for (auto major = newest; major > 0 && major < 100; --major) {
        const auto found = os::find_program(fmt::format("{}-{}", family, major), session.environment.get("PATH"));
        if (!found.empty())
            return fmt::format("{}{} would do: add --set nvcc.compiler_bindir={}", advice, found, found);
    }
    return fmt::format("{}Install {}-{}, and name it with --set nvcc.compiler_bindir={}-{}", advice, family, newest,
                       family, newest);
}

void add_hints(Report& report, Session& session) {
    launch::ToolQuery query(session.context);
    const auto ask = query.as_function();
    const diagnostics::Machine machine{
        [&] { return join(toolkit::supported_architectures(report.toolkit.nvcc, ask), ", "); },
        [&](std::string_view family, unsigned newest) {
            return compiler_advice(report, session, ask, family, newest);
        }};
    for (auto& diagnostic : report.diagnostics) {
        if (diagnostic.hint.empty()) diagnostic.hint = diagnostics::hint_for(diagnostic, machine);
    }
}

Report::Stage describe_stage(const CallResult::PlannedStage& planned, const launch::StageResult& result) {
    constexpr std::array status_names{"skipped", "ran", "cached", "failed"};
    Report::Stage stage{.kind = planned.kind,
                        .source = planned.source,
                        .arch = planned.arch,
                        .status = status_names.at(static_cast<std::size_t>(result.status)),
                        .start_ms = result.start_ms,
                        .duration_ms = result.duration_ms,
                        .peak_rss_kb = result.exit.peak_rss_kb,
                        .where = result.is_remote ? "remote" : "local",
                        .reason = result.reason,
                        .saved_ms = static_cast<double>(result.saved_ms),
                        .after = planned.after,
                        .shortcuts = result.shortcuts};
    for (const auto& [name, reason] : result.missed) stage.missed_shortcuts.push_back({name, reason, result.spent_ms});
    return stage;
}

void explain_silent_failure(Report& report, const Report::Stage& stage, const os::Exit& exit) {
    const auto label = report::label_of(stage);
    if (exit.signal != 0) {
        report.diagnostics.push_back(diagnostics::own_message(
            "error", fmt::format("the stage {} was killed by {}", label, os::signal_name(exit.signal))));
    } else if (std::none_of(report.diagnostics.begin(), report.diagnostics.end(),
                            [](const auto& each) { return each.severity == "error"; })) {
        report.diagnostics.push_back(
            diagnostics::own_message("error", fmt::format("the stage {} failed with exit code {}", label, exit.code)));
    }
}

}  // namespace

std::vector<Report::Stage> describe_stages(const CallResult& result) {
    std::vector<Report::Stage> stages;
    std::vector<std::vector<std::size_t>> last_places;  // Of what each planned stage has added, or else its own.
    for (std::size_t index = 0; index < result.stages.size(); ++index) {
        auto& stage = stages.emplace_back(describe_stage(result.plan.stages[index], result.stages[index]));
        for (const auto writer : std::exchange(stage.after, {})) append(stage.after, last_places[writer]);
        const auto place = stages.size() - 1;
        auto& last = last_places.emplace_back();
        for (const auto& [added, outcome] : result.added_stages) {
            if (added.after[0] != index) continue;
            last.push_back(stages.size());
            stages.emplace_back(describe_stage(added, outcome)).after = {place};
        }
        if (last.empty()) last = {place};
    }
    return stages;
}

void add_findings(Report& report, CallResult result, bool filter_noise, Session& session) {
    report.stages = describe_stages(result);
    diagnostics::Collector collector(filter_noise);
    collector.add(result.plan.warnings);
    for (std::size_t index = 0; index < result.stages.size(); ++index) {
        auto& stage = result.stages[index];
        for (auto* output : {&stage.exit.out, &stage.exit.err})
            collector.add(std::exchange(*output, ""), result.plan.stages[index].source);
    }
    std::move(collector.kept.begin(), collector.kept.end(), std::back_inserter(report.diagnostics));
    for (std::size_t index = 0; index < result.stages.size(); ++index) {
        if (const auto& exit = result.stages[index].exit; !exit.ok())
            explain_silent_failure(report, describe_stage(result.plan.stages[index], {}), exit);
    }
    for (const auto& warning : result.warnings)
        report.diagnostics.push_back(diagnostics::own_message("warning", warning));
    for (const auto& note : result.notes) report.diagnostics.push_back(diagnostics::own_message("note", note));
    report.modes = result.plan.modes;
    report.kernels = describe_kernels(result.kernels);
    report.suppressed = collector.suppressed;
    report.outputs = std::move(result.outputs);
    report.cache = result.cache;
    if (result.fallback) report.fallback = result.fallback->detail;
    report.verified = result.verified;
    report.toolkit.version = result.plan.version;
    report.toolkit.host_compiler = result.plan.host_compiler;
    if (!result.plan.architectures.empty()) report.architectures = result.plan.architectures;
    add_hints(report, session);
}

void close_report(Report& report, int exit_code, const Session& session) {
    report.exit_code = exit_code;
    report.directory = session.context.working_directory;
    report.status = exit_code == 0 ? "ok" : "failed";
    report.started_at_ms = session.started_at_ms;
    report.duration_ms = session.clock.elapsed_ms();
}

}  // namespace cudac::driver
