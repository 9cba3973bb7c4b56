#include "execute/estimate.hpp"

namespace cudac::execute {
namespace {

struct Rate {
    std::uint64_t ms = 1;
    std::uint64_t ms_per_mb = 0;
    std::uint64_t memory_mb = 0;
    std::uint64_t memory_mb_per_mb = 0;
};

Rate rate_of(plan::StageKind kind) {
    using enum plan::StageKind;
    switch (kind) {
        case preprocess: return {100, 0, 60, 0};
        case cudafe: return {400, 100, 100, 80};
        case cicc: return {1000, 300, 250, 150};
        case ptxas: return {250, 1000, 100, 200};
        case host_compile: return {400, 200, 150, 120};
        case device_link:
        case link: return {100, 10, 200, 5};
        default: return {1, 0, 10, 2};
    }
}

}  // namespace

cache::Cost expected_cost(const plan::Stage& stage, const cache::History& history, std::uint64_t input_bytes) {
    if (const auto known = history.costs.find(cache::History::label_of(stage)); known != history.costs.end())
        return known->second;
    const auto rate = rate_of(stage.kind);
    const auto input_kb = input_bytes / 1024;
    return {rate.ms + rate.ms_per_mb * input_kb / 1024, rate.memory_mb * 1024 + rate.memory_mb_per_mb * input_kb};
}

}  // namespace cudac::execute
