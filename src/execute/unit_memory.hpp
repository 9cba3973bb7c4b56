// The cache's view of one source: all its stages as one result, so that an unchanged source among many costs a
// single lookup, and the history that says what its stages cost and why they run.
#pragma once

#include "cache/history.hpp"
#include "execute/stage_job.hpp"

namespace cudac::execute {

class UnitMemory {
  public:
    /// `products` are the files that leave the unit.
    UnitMemory(Workshop& workshop, std::size_t unit, std::vector<std::size_t> stages, Words products);

    /// True, with the products in place and the stages' results filled in, if nothing has changed.
    bool recall(std::vector<StageResult>& results);

    void add_facts(const cache::Facts& facts);
    void distrust(const std::string& doubt);
    /// Once all its stages have succeeded. It then clears away the files that they passed to each other.
    void remember(const std::vector<StageResult>& results);

    [[nodiscard]] const std::vector<std::size_t>& stages() const { return stages_; }
    [[nodiscard]] const cache::History& history() const { return history_; }
    [[nodiscard]] const std::string& reason() const { return reason_; }
    /// Why its result cannot be kept; empty if it can.
    [[nodiscard]] const std::string& doubt() const { return doubt_; }
    cache::Facts take_facts() { return std::exchange(facts_, {}); }

  private:
    [[nodiscard]] std::string subject() const;
    [[nodiscard]] Words words() const;
    cache::Lookup find(const Digest& key);

    Workshop& workshop_;
    const std::string& source_;
    std::vector<std::size_t> stages_;
    Words products_;
    Digest key_;
    cache::History history_;
    cache::Facts facts_;
    std::string reason_;
    std::string doubt_;
};

}  // namespace cudac::execute
