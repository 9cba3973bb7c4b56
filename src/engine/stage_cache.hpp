// The cache's view of one stage.
#pragma once

#include "engine/graph_context.hpp"

namespace cudac::engine {

/// It lasts for all the attempts at a stage.
class StageCache {
  public:
    explicit StageCache(const GraphContext& context) : context_(context) {}

    /// Under the digest of the stage's inputs, or under its second key if it has one. On a hit the outputs are in
    /// place.
    std::optional<launch::Draft> find(const launch::Attempt& attempt);
    /// Under both keys.
    void store(const launch::Attempt& attempt, launch::Draft& draft);

    /// Why the cached result would not do; empty if there is none.
    [[nodiscard]] const std::string& change() const { return change_; }
    [[nodiscard]] bool is_asking_server() const;
    /// If so, `find` will now hit.
    [[nodiscard]] bool has_server_hit() const;
    /// Call it before each attempt.
    void take_answers();

  private:
    [[nodiscard]] cache::Action action_for(const plan::Stage& stage, const Digest& inputs) const;
    [[nodiscard]] Digest digest_of_inputs(const plan::Stage& stage) const;

    const GraphContext& context_;
    std::string change_;
    std::vector<std::shared_ptr<cache::SharedLookup>> races_;  ///< Lookups that go on while the tool runs.
};

}  // namespace cudac::engine
