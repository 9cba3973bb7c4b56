// The cache's view of one unit. All its stages are one result, so that an unchanged source among many costs a single
// lookup. Its history says what the stages cost last time, and why they run now.
#pragma once

#include <mutex>

#include "cache/history.hpp"
#include "engine/graph_context.hpp"

namespace cudac::engine {

/// The dependencies of several results together.
struct MergedDependencies {
    cache::Dependencies all;
    std::string uncacheable_reason;  ///< The first one; empty if the whole can be cached.

    void add(const cache::Dependencies& more, const std::string& reason);
};

class UnitCache {
  public:
    /// `results` has a place for every stage of the graph.
    UnitCache(GraphContext& context, const plan::Edges& edges, std::size_t unit,
              std::vector<launch::StageResult>& results);

    /// True, with the unit's products in place and its stages' results filled in, if nothing has changed.
    /// `on_delay` is called if a distant shared cache is being waited for.
    bool restore(std::function<void()> on_delay = {});
    /// For each stage that has succeeded, planned or added, from any thread.
    void add(const plan::Stage& stage, const launch::Draft& draft, const std::string& uncacheable_reason);
    /// Once its result is filled in. True if it was the unit's last.
    bool finish_planned_stage() { return --stages_left_ == 0; }
    /// After the last stage. It also removes the files that the stages passed to each other.
    void store();

    [[nodiscard]] const cache::History& history() const { return history_; }
    /// Why its stages run.
    [[nodiscard]] const std::string& reason() const { return reason_; }
    MergedDependencies take_dependencies() { return std::move(dependencies_); }

  private:
    [[nodiscard]] std::string history_subject() const;

    GraphContext& context_;
    std::size_t unit_;
    const std::string& source_;
    const std::vector<std::size_t>& stages_;
    const Words& products_;
    std::vector<launch::StageResult>& results_;
    std::optional<cache::Action> action_;
    cache::History history_;
    std::string reason_;
    std::mutex mutex_;
    std::atomic<std::size_t> stages_left_;
    Words intermediates_;
    cache::Costs new_costs_;
    MergedDependencies dependencies_;
};

}  // namespace cudac::engine
