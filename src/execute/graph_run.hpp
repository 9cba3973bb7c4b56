// Runs a graph: turns its units and stages into jobs for the scheduler, and gathers what came of them.
#pragma once

#include "execute/unit_cache.hpp"
#include "os/jobserver.hpp"

namespace cudac::execute {

struct Progress {
    std::size_t finished = 0;
    std::size_t total = 0;
    Words running;
};

struct Limits {
    unsigned jobs = 1;
    os::Jobserver* jobserver = nullptr;
    /// After a failure, still build the sources that nvcc would have built before it got there.
    bool finish_earlier_sources = false;
    std::function<void(const Progress&)> on_progress = {};
    bool is_nested = false;  ///< A stage of another cudac has started this one.
    std::function<void(const std::string&)> on_notice = [](const std::string&) {};
};

struct Execution {
    std::vector<StageResult> stages;
    /// Of the stages that failed, the one at which nvcc would have stopped.
    std::optional<std::size_t> failure;
    MergedDependencies dependencies;
};

/// The deliverables are left in the workspace. Throws NeedsFallback if a tool did what the graph does not tell of.
Execution run_graph(GraphContext& context, const plan::Edges& edges, const Limits& limits);

}  // namespace cudac::execute
