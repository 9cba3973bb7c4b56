// The setting `verify`: plain nvcc builds the same call, and the two results are compared.
#pragma once

#include "driver/invocation.hpp"
#include "driver/session.hpp"

namespace cudac::driver {

/// True for that share of the times that it is asked, at random.
bool is_chosen_for_verifying(double share);

/// Sets `result.verified`, unless the two cannot be compared. On a difference it drops the call's cache entries, and
/// leaves a result with a warning and a fallback, so that the user gets nvcc's own outputs.
void verify(const Invocation& invocation, Session& session, const Digest& call_key, CallResult& result);

}  // namespace cudac::driver
