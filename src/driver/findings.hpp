// Turns what the stages printed and measured into the report.
#pragma once

#include "driver/invocation.hpp"
#include "driver/session.hpp"

namespace cudac::driver {

/// Each planned stage, followed by those that it added.
std::vector<Report::Stage> describe_stages(const CallResult& result);

/// Fills in the stages, outputs, cache, toolkit, kernels and diagnostics, with their hints.
void add_findings(Report& report, CallResult result, bool filter_noise, Session& session);

/// Sets the status from the exit code, and the times.
void close_report(Report& report, int exit_code, const Session& session);

}  // namespace cudac::driver
