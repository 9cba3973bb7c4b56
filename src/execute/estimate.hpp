#pragma once

#include "cache/history.hpp"

namespace cudac::execute {

/// What a stage took last time; failing that, a guess from the size of its inputs, which is generous about memory.
cache::Cost expected_cost(const plan::Stage& stage, const cache::History& history, std::uint64_t input_bytes);

}  // namespace cudac::execute
