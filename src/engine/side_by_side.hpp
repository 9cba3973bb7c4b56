// Runs whole programs a few at a time, for commands that start many builds of their own.
#pragma once

#include "engine/graph_run.hpp"
#include "os/process.hpp"

namespace cudac::engine {

struct LabelledLaunch {
    std::string label;
    os::Launch launch;
};

/// They start in their order. `on_end` is given each one's place. If it throws, or a signal comes, all are ended.
void run_side_by_side(const std::vector<LabelledLaunch>& programs, unsigned most_at_once,
                      const std::function<void(const Progress&)>& on_progress,
                      const std::function<void(std::size_t, os::Exit)>& on_end);

}  // namespace cudac::engine
