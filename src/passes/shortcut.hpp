// A shortcut is a pass that does less work than nvcc, or does it sooner, for the same result. It must be right by
// construction, or have a guard that catches every way to differ. Each lives in a file of its own.
#pragma once

#include "engine/pass.hpp"

namespace cudac::passes {

constexpr std::string_view stable_names_name = "stable_names";

/// The shortcuts that two settings leave on. Each is a list of names, or `all`, and `off` wins.
class Selection {
  public:
    Selection(std::string_view on, std::string_view off);

    [[nodiscard]] Words names() const;
    /// A warning for each name that is no shortcut's.
    [[nodiscard]] const Words& warnings() const { return warnings_; }
    void rewrite(plan::Graph& graph, const engine::Conditions& conditions) const;
    /// With the pass that every build needs, in the order in which they are applied.
    [[nodiscard]] std::vector<const engine::Pass*> passes() const;

  private:
    std::vector<const engine::Pass*> chosen_;
    Words warnings_;
};

}  // namespace cudac::passes
