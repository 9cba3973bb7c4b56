#include "fake_call.hpp"

namespace cudac::simulator {
namespace {

class FakeRun : public launch::Run {
  public:
    FakeRun(Simulation& simulation, launch::Workspace& workspace, const plan::Stage& command, FakeTool tool)
        : simulation_(simulation), workspace_(workspace), command_(command), tool_(std::move(tool)) {}

    launch::Draft execute(const launch::Monitor& monitor) override {
        if (tool_.is_due) return {.ending = launch::Ending::postponed, .is_due = tool_.is_due};
        ++simulation_.running_tools;
        const bool has_finished = work(monitor);
        --simulation_.running_tools;
        hold(0);
        if (!has_finished) return {launch::Ending::stopped};

        auto content = command_.argv().back();
        for (const auto& file : command_.inputs()) content += ' ' + os::read_file_or_nothing(workspace_.path_of(file));
        for (const auto& file : command_.outputs())
            os::write_file(workspace_.path_of(file), tool_.content.value_or(content));
        tool_.exit.peak_rss_kb = tool_.memory_kb;
        return {tool_.ending, {tool_.exit.ok() ? launch::Status::ran : launch::Status::failed, tool_.exit}};
    }

  private:
    bool work(const launch::Monitor& monitor) {
        constexpr double pulse_ms = 40;
        for (auto left_ms = tool_.ms; left_ms > 0;) {
            hold(tool_.memory_kb -
                 (tool_.grows ? static_cast<std::uint64_t>(static_cast<double>(tool_.memory_kb) * left_ms / tool_.ms)
                              : 0));
            if (!monitor.goes_on({held_kb_})) return false;
            const auto step_ms = std::min(left_ms, pulse_ms);
            simulation_.sleep(step_ms * std::max(1.0, 1.0 * simulation_.running_tools / simulation_.cores));
            left_ms -= step_ms;
        }
        return true;
    }

    void hold(std::uint64_t kb) {
        simulation_.used_kb += kb - std::exchange(held_kb_, kb);
        simulation_.peak_kb = std::max(simulation_.peak_kb, simulation_.used_kb);
    }

    std::uint64_t held_kb_ = 0;
    Simulation& simulation_;
    launch::Workspace& workspace_;
    const plan::Stage& command_;
    FakeTool tool_;
};

}  // namespace

void FakeCall::run(Simulation& simulation) {
    const os::Environment environment;
    cache::ActionCache cache(cache_directory, environment, {});
    launch::Workspace workspace(environment);
    engine::OrderedOutput output({});
    const auto machine = simulation.make_machine();
    const auto launcher = [&](const launch::Site& /*site*/, launch::Attempt& attempt) {
        return std::make_unique<FakeRun>(simulation, workspace, attempt.command, tool_of(attempt));
    };
    engine::GraphContext context{{{environment, "/", cache}, graph, workspace}, *machine, launcher, passes, output};
    execution = engine::run_graph(context, plan::Edges(graph), limits);
    for (const auto& each : graph.deliverables)
        delivered[each.file] = os::read_file_or_nothing(workspace.path_of(each.file));
    ended_ms = simulation.now_ms();
}

}  // namespace cudac::simulator
