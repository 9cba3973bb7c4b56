#pragma once

#include "cache/history.hpp"
#include "engine/machine.hpp"
#include "engine/ordered_output.hpp"
#include "engine/pass.hpp"

namespace cudac::engine {

/// What all the stages of one graph share while it runs.
struct GraphContext : launch::Site {
    Machine& machine;
    launch::Launcher launcher;
    std::vector<const Pass*> passes;
    OrderedOutput& output;
    cache::Wordings wordings = {};  ///< Of the call, to explain a miss.
    bool needs_provenance = false;

    cache::CommandDigests commands{graph, cache::recorded_directory(working_directory, environment)};
};

}  // namespace cudac::engine
