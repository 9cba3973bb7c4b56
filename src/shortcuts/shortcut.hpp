// A shortcut does less work than nvcc, or does it sooner, for the same result. Each lives in a file of its own, and the
// rest of cudac knows it only through this interface. docs/how-it-works.md says how to add one.
#pragma once

#include <span>

#include "execute/stage_hook.hpp"
#include "plan/graph.hpp"

namespace cudac::shortcuts {

/// What a shortcut may want to know before it changes a graph.
struct Conditions {
    bool has_cache = false;
    unsigned jobs = 1;
};

struct Shortcut {
    std::string_view name;  ///< In the settings shortcuts.off and shortcuts.on, and in the report.
    /// Only for a shortcut that is right by construction, or that has a guard which catches every way to differ.
    bool is_on_by_default = false;
    /// Changes the graph before anything runs; may be null. It adds its name to each stage whose command it changes.
    void (*rewrite)(plan::Graph&, const Conditions&) = nullptr;
    /// Takes part in each attempt at a stage; may be null.
    execute::MakeHook make_hook = nullptr;
};

/// In the order in which they are applied.
std::span<const Shortcut* const> all();

/// The shortcuts that two settings leave on. Each is a list of names, or `all`, and `off` wins.
class Selection {
  public:
    Selection(std::string_view on, std::string_view off);

    [[nodiscard]] Words names() const;
    /// A warning for each name that is no shortcut's.
    [[nodiscard]] const Words& warnings() const { return warnings_; }
    void rewrite(plan::Graph& graph, const Conditions& conditions) const;
    [[nodiscard]] std::vector<execute::MakeHook> hooks() const;

  private:
    std::vector<const Shortcut*> chosen_;
    Words warnings_;
};

}  // namespace cudac::shortcuts
