// One cudac process in a simulation: the real engine, cache and scratch directory, with fake tools.
#pragma once

#include "engine/graph_run.hpp"
#include "simulation.hpp"

namespace cudac::simulator {

/// What a fake tool does. Each of its outputs holds its command's last word and its inputs, unless `content` is set.
struct FakeTool {
    double ms = 100;  ///< On a core of its own. It takes longer while there are more tools than cores.
    std::uint64_t memory_kb = 1;
    bool grows = false;  ///< It takes that memory bit by bit, and not at its start.
    os::Exit exit = {};
    launch::Ending ending = launch::Ending::finished;
    std::function<bool()> is_due = {};
    std::optional<std::string> content = {};
};

struct FakeCall {
    plan::Graph graph = {};
    std::function<FakeTool(const launch::Attempt&)> tool_of = [](const launch::Attempt&) { return FakeTool(); };
    std::vector<const engine::Pass*> passes = {};
    engine::Limits limits = {};
    std::string cache_directory = {};  ///< Empty for no cache.

    /// Call it from one of the simulation's processes.
    void run(Simulation& simulation);

    engine::Execution execution = {};
    std::map<std::string, std::string> delivered = {};  ///< The content of each deliverable.
    double ended_ms = 0;
};

}  // namespace cudac::simulator
