// A shortcut is a pass that does less work than nvcc, or does it sooner, for the same result. It must be right by
// construction, or have a guard that catches every way to differ. Each lives in a file of its own.
#pragma once

#include "engine/pass.hpp"

namespace cudac::passes {

/// The shortcuts that two settings leave on. Each is a list of names, or `all`, and `off` wins.
class Selection {
  public:
    Selection(std::string_view on, std::string_view off);

    [[nodiscard]] Words names() const;
    /// A warning for each name that is no shortcut's.
    [[nodiscard]] const Words& warnings() const { return warnings_; }
    void rewrite(plan::Graph& graph, const engine::Conditions& conditions) const;
    /// In the order in which they are applied.
    [[nodiscard]] const std::vector<const engine::Pass*>& passes() const { return chosen_; }

  private:
    std::vector<const engine::Pass*> chosen_;
    Words warnings_;
};

}  // namespace cudac::passes
