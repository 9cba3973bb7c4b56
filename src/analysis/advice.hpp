// What to change, and what that would save. docs/analyze.md gives the method behind each figure.
#pragma once

#include <functional>

#include "analysis/ranking.hpp"

namespace cudac::analysis {

struct Advice {
    std::string kind;  ///< "architectures", "kernels", "split", "head" or "header".
    std::string text;
    double saves_ms = 0;
};

struct Setting {
    unsigned cores = 1;
    std::vector<unsigned> gpus = {};  ///< Their compute capabilities.
    std::function<std::string(const std::string&)> shown = [](const std::string& path) { return path; };
};

/// The largest saving first. What would save less than a twentieth of the time is left out.
std::vector<Advice> advise(const std::vector<SourceCosts>& sources, const Ranking& ranking, const Setting& setting);

}  // namespace cudac::analysis
