// Replays a build's reports on a machine with any number of cores, and prints its time in seconds.
//
//     simulate REPORT_DIRECTORY CORES
//
// As under `make -j CORES`, that many calls run at once, in the order in which they really started. Each stage takes
// the time and memory that it really took. docs/performance.md says what this leaves out.
#include <iostream>

#include "fake_call.hpp"
#include "os/path.hpp"
#include "report/report_file.hpp"

namespace cudac::simulator {
namespace {

const plan::StageKind* kind_named(const std::string& name) {
    static constexpr plan::StageKind other{.name = "other"};
    using namespace plan::kinds;
    for (const auto* kind : {&preprocess, &cudafe, &cicc, &ptxas, &host_compile, &device_link, &plan::kinds::link}) {
        if (kind->name == name) return kind;
    }
    return &other;
}

plan::Graph graph_of(const Report& report) {
    plan::Graph graph;
    for (const auto& recorded : report.stages) {
        const auto name = fmt::to_string(graph.stages.size());
        plan::Stage stage{.kind = kind_named(recorded.kind), .arch = recorded.arch, .tool = name};
        const bool could_be_early =
            stage.is(plan::kinds::cicc) &&
            std::ranges::count(recorded.missed_shortcuts, "early_cicc", &Report::MissedShortcut::name) == 0;
        for (const auto writer : recorded.after) {
            stage.arguments.push_back(plan::implicit_file(fmt::to_string(writer), plan::Use::input));
            if (!could_be_early || !graph.stages[writer].is(plan::kinds::cudafe)) continue;
            stage.arguments.back().is_optional = true;
            stage.guard = {fmt::to_string(writer)};
        }
        stage.arguments.push_back(plan::implicit_file(name, plan::Use::output));
        graph.stages.push_back(std::move(stage));
    }
    return graph;
}

void replay(const Report& report, Simulation& simulation) {
    double first_ms = report.stages.empty() ? 0 : report.stages[0].start_ms;
    double last_ms = 0;
    for (const auto& stage : report.stages) {
        first_ms = std::min(first_ms, stage.start_ms);
        last_ms = std::max(last_ms, stage.start_ms + stage.duration_ms);
    }
    FakeCall call{.graph = graph_of(report), .limits = {.allowance = {simulation.cores}}};
    call.tool_of = [&](const launch::Attempt& attempt) {
        const auto& stage = report.stages.at(leading_number(attempt.stage.tool));
        return FakeTool{.ms = stage.duration_ms, .memory_kb = stage.peak_rss_kb, .content = ""};
    };
    simulation.sleep(first_ms);
    call.run(simulation);
    simulation.sleep(std::max(0.0, report.duration_ms - last_ms));
}

double simulate(const std::string& directory, unsigned cores) {
    std::vector<Report> reports;
    for (const auto& name : os::list_directory(directory))
        reports.push_back(report::read_report(os::read_file(path::join(directory, name))));
    std::ranges::sort(reports, {}, &Report::started_at_ms);
    Simulation simulation;
    simulation.cores = cores;
    std::size_t next = 0;
    const auto job_slot = [&] {
        while (next < reports.size()) replay(reports[next++], simulation);
    };
    simulation.run(std::vector<std::function<void()>>(cores, job_slot));
    return simulation.now_ms() / 1000;
}

}  // namespace
}  // namespace cudac::simulator

int main(int argc, char** argv) try {
    const auto cores = argc == 3 ? cudac::leading_number(argv[2]) : 0;
    if (cores == 0) throw std::runtime_error("usage: simulate REPORT_DIRECTORY CORES");
    std::cout << cudac::simulator::simulate(argv[1], static_cast<unsigned>(cores)) << '\n';
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
}
