// A pass is a function from a graph, or from a finished stage, to more graph. Shortcuts and modes are passes.
// It keeps no state: all that it decides is written into the stages. docs/how-it-works.md says how to add one.
#pragma once

#include "launch/run.hpp"

namespace cudac::engine {

/// What a pass may want to know before it changes a graph.
struct Conditions {
    bool has_cache = false;
    unsigned jobs = 1;
};

/// How the graph grows when a stage has run.
struct Expansion {
    /// The stage's result is thrown away, and this one runs in its place.
    std::optional<plan::Stage> instead = {};
    /// These join its unit, each after those whose files it reads. They write the files that the stage promised.
    std::vector<plan::Stage> more = {};
};

/// Each function may be null, and may throw NeedsFallback, which hands the whole call to nvcc.
struct Pass {
    std::string_view name;  ///< A shortcut's is in the settings shortcuts.off and shortcuts.on, and in the report.
    /// Before anything runs. A shortcut adds its name to each stage whose command it changes.
    void (*rewrite)(plan::Graph&, const Conditions&) = nullptr;
    /// When a stage's inputs are there and the cache has missed.
    void (*prepare)(const launch::Site&, launch::Attempt&) = nullptr;
    /// When a stage has succeeded, from the cache or not, and before any other reads its outputs.
    Expansion (*review)(const launch::Site&, launch::Attempt&, launch::Draft&) = nullptr;
};

}  // namespace cudac::engine
