// Asks nvcc for a call's stage list, and makes of it the graph that cudac runs, shortcuts included.
#pragma once

#include <variant>

#include "driver/invocation.hpp"
#include "driver/session.hpp"

namespace cudac::driver {

struct PlannedCall {
    plan::Graph graph;
    /// A wrapper in nvcc's place would get to see a failure, and so must be given the chance.
    bool wrapper_handles_failure = false;
};

/// The result at once, if nvcc refuses the call. Throws NeedsFallback.
std::variant<PlannedCall, CallResult> plan_call(const Invocation& invocation, const Session& session, execute::ToolQuery& query);

}  // namespace cudac::driver
