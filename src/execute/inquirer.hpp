// Asks programs questions, through the cache: nvcc's stage list and version, Python's directories.
#pragma once

#include <future>
#include <list>

#include "execute/workspace.hpp"
#include "toolkit/queries.hpp"

namespace cudac::execute {

class Inquirer {
  public:
    explicit Inquirer(const Surroundings& surroundings) : surroundings_(surroundings) {}

    /// `context` is whatever else decides the answer. Without `may_recall` it always runs, and has no facts.
    os::Exit ask(const Words& argv, const Words& context = {}, bool may_recall = true, const Variables& variables = {});
    [[nodiscard]] toolkit::Ask as_function() {
        return [this](const Words& argv) { return ask(argv); };
    }

    /// What all the answers so far depended on. Throws Uncacheable.
    cache::Facts facts();

  private:
    const Surroundings& surroundings_;
    std::optional<Workspace> workspace_;
    // Filled in the background: reading nvcc to take its digest need not hold up the build.
    std::list<std::shared_future<cache::Facts>> facts_;
};

}  // namespace cudac::execute
