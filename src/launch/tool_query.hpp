// Asks programs questions, through the cache: nvcc's stage list and version, Python's directories.
#pragma once

#include <future>
#include <list>

#include "launch/nvcc_wrapper.hpp"
#include "launch/workspace.hpp"
#include "toolkit/queries.hpp"

namespace cudac::launch {

struct Question {
    Words argv;
    Words circumstances = {};  ///< Whatever else decides the answer.
    Variables variables = {};
    bool depends_on_gpu = false;  ///< It is then never cached.
    bool is_for_wrapper = false;  ///< The program stands in nvcc's place, and the answer must say what it did.
};

struct Answer {
    os::Exit exit;
    WrapperConduct wrapper = {};
};

class ToolQuery {
  public:
    explicit ToolQuery(const ExecutionContext& context) : context_(context) {}

    Answer ask(const Question& question);
    [[nodiscard]] toolkit::Ask as_function() {
        return [this](const Words& argv) { return ask({argv}).exit; };
    }

    /// What all the answers so far depended on. Throws cache::Uncacheable.
    cache::Dependencies dependencies();
    /// Of the cache entries that hold those answers.
    [[nodiscard]] const std::vector<Digest>& keys() const { return keys_; }

  private:
    const ExecutionContext& context_;
    std::optional<Workspace> workspace_;
    std::vector<Digest> keys_;
    // These are filled in the background, since reading nvcc to take its digest need not hold up the build.
    std::list<std::shared_future<cache::Dependencies>> dependencies_;
};

}  // namespace cudac::launch
