// What the last build of a source was like. It guides the scheduler and explains a miss; no result depends on it.
#pragma once

#include "cache/store.hpp"
#include "plan/stage.hpp"

namespace cudac::cache {

struct Cost {
    std::uint64_t duration_ms = 0;
    std::uint64_t peak_rss_kb = 0;

    static auto fields(auto& self) { return std::tie(self.duration_ms, self.peak_rss_kb); }
};

using Costs = std::map<std::string, Cost>;

/// A command's flags as sorted lists: first as the user gave them, and then as nvcc gets them, with its variables.
using Wordings = std::vector<Words>;

struct History {
    Wordings wordings;
    Costs costs;

    static auto fields(auto& self) { return std::tie(self.wordings, self.costs); }
    static std::string label_of(const plan::Stage& stage) {
        return fmt::format("{} {}{}", stage.kind->name, stage.arch, stage.part);
    }
};

History read_history(Store& store, const std::string& subject);
void write_history(Store& store, const std::string& subject, const History& history);

/// "the command changed: added -G; removed -O3". Empty if it did not, or if there is no earlier one.
/// It uses the first wording that differs.
std::string describe_change(const Wordings& before, const Wordings& now);

}  // namespace cudac::cache
