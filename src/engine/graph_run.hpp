// Runs a graph: turns its units and stages into jobs for the scheduler, and gathers what came of them.
#pragma once

#include "engine/admission.hpp"
#include "engine/unit_cache.hpp"

namespace cudac::engine {

struct Progress {
    std::size_t finished = 0;
    std::size_t total = 0;
    Words running;
};

struct Limits {
    Allowance allowance = {};
    /// After a failure, still build the sources that nvcc would have built before it got there.
    bool finish_earlier_sources = false;
    std::function<void(const Progress&)> on_progress = {};
    unsigned remote_jobs = 0;
    /// Given a stage and its expected time: whether another machine should run it.
    std::function<bool(const plan::Stage&, std::uint64_t ms)> would_send = [](const auto&, auto) { return false; };
};

/// A stage that joined the graph while it ran.
struct AddedStage {
    std::size_t origin = 0;  ///< The planned stage that it descends from.
    plan::Stage stage;
    launch::StageResult result;
};

struct Execution {
    /// One for each planned stage. It includes the messages and any failure of the stages that descend from it.
    std::vector<launch::StageResult> stages;
    std::vector<AddedStage> added;
    /// Of the stages that failed, the one at which nvcc would have stopped.
    std::optional<std::size_t> failure;
    MergedDependencies dependencies;
};

/// The deliverables are left in the workspace. Throws NeedsFallback if a tool did what the graph does not tell of.
Execution run_graph(GraphContext& context, const plan::Edges& edges, const Limits& limits);

}  // namespace cudac::engine
