// Asks nvcc for a call's stage list, and makes of it the graph that cudac runs, shortcuts included.
#pragma once

#include <variant>

#include "driver/invocation.hpp"
#include "driver/session.hpp"

namespace cudac::driver {

struct PlannedCall {
    plan::Graph graph;
    /// nvcc is a wrapper that may act on a failure, so if a stage fails the whole call is run again through the
    /// wrapper.
    bool wrapper_handles_failure = false;
    std::string mode_note = {};
};

/// The result at once, if nvcc refuses the call. Throws NeedsFallback.
std::variant<PlannedCall, CallResult> plan_call(const Invocation& invocation, const Session& session,
                                                launch::ToolQuery& query);

}  // namespace cudac::driver
