// Runs a plan: whatever is independent side by side, the longest chain first.
#pragma once

#include "execute/stage_job.hpp"
#include "os/jobserver.hpp"
#include "support/stopwatch.hpp"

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
};

struct Execution {
    std::vector<StageResult> stages;
    /// Of the stages that failed, the one at which nvcc would have stopped.
    std::optional<std::size_t> failure;
    cache::Facts facts;
    std::string doubt;  ///< Why the whole result cannot be kept; empty if it can.
};

/// The deliverables are left in the workspace. Times count from the start of `clock`.
Execution run_plan(Workshop& workshop, const Limits& limits, const Stopwatch& clock);

}  // namespace cudac::execute
