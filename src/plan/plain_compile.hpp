// A call of a C or C++ compiler itself, as in `cudac g++ -c a.cpp`. Its graph is that one command.
#pragma once

#include <optional>

#include "flags/call.hpp"
#include "plan/planner.hpp"

namespace cudac::plan {

/// Nothing unless the command compiles one C or C++ source to an object, in a way that cudac understands.
std::optional<flags::Call> read_plain_compile(const Words& argv, const os::Environment& environment);

/// For a call that `read_plain_compile` gave. Throws NeedsFallback.
Graph make_plain_graph(const flags::Call& call, const Options& options);

}  // namespace cudac::plan
