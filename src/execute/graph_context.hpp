#pragma once

#include "cache/history.hpp"
#include "cache/keys.hpp"
#include "execute/dispatcher.hpp"
#include "execute/ordered_output.hpp"
#include "execute/stage_hook.hpp"
#include "os/machine.hpp"
#include "support/stopwatch.hpp"

namespace cudac::execute {

/// What all the stages of one graph share while it runs.
struct GraphContext : ExecutionContext {
    const plan::Graph& graph;
    Workspace& workspace;
    Dispatcher& dispatcher;
    std::vector<MakeHook> hooks;
    const Stopwatch& clock;  ///< The stages' times count from its start.
    OrderedOutput& output;
    cache::Wordings wordings;  ///< Of the call, to explain a miss.
    bool needs_provenance = false;

    cache::CommandDigests commands{graph, cache::recorded_directory(working_directory, environment)};
    cache::Situation situation{tools_variable("PATH"), os::digest_of(graph.output_paths),
                               tools_variable("LD_LIBRARY_PATH")};
    std::uint64_t earlier_memory_kills = os::out_of_memory_kills();

    [[nodiscard]] std::string tools_variable(const std::string& name) const {
        return graph.variables.contains(name) ? graph.variables.at(name) : environment.get(name);
    }
};

}  // namespace cudac::execute
