#pragma once

#include <string>
#include <vector>

namespace cudac::builder {

struct Check {
    std::string name;
    std::string status;  ///< ok, warning, failed or skipped.
    std::string detail;
    std::string advice = {};
};

/// A machine with no GPU is healthy.
std::vector<Check> examine_machine(const std::vector<std::string>& set);

}  // namespace cudac::builder
