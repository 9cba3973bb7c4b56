// The one way in which a call is handed to plain nvcc, whatever the reason.
#pragma once

#include "driver/invocation.hpp"
#include "driver/session.hpp"

namespace cudac::driver {

/// Short and fixed, to be counted.
std::string_view name_of(FallbackReason reason);

/// Fills in the exit code, the outputs and one stage. Under Mode::drop_in, nvcc has cudac's own streams. Under
/// Mode::build its messages are collected, the outputs appear whole unless they need their real names, and a path that
/// nvcc would give to a shell throws Failure.
void run_plain_nvcc(const Invocation& invocation, const Session& session, CallResult& result);

}  // namespace cudac::driver
