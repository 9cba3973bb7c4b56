// What every call leaves behind for later questions: counts for `cudac cache stats`, and a record in the history.
#pragma once

#include "driver/invocation.hpp"
#include "driver/session.hpp"

namespace cudac::driver {

/// The names of the cache's counters start so.
constexpr std::string_view miss_counter = "missed: ";
constexpr const char* saved_counter = "milliseconds saved";

/// By the cache and by waiting compilers.
std::uint64_t saved_ms_of(const CallResult& result);

void record_call(const Invocation& invocation, const CallResult& result, Session& session);

/// The nvcc command of a call in the history. Nothing if the cache no longer has it, or it was another compiler's.
std::optional<Words> recorded_command(const Digest& key, cache::Store& store);

}  // namespace cudac::driver
