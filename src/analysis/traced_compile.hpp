// Compiles sources once more, by plain nvcc and with its time trace on. Nothing that the real build wrote is touched.
#pragma once

#include "analysis/costs.hpp"
#include "driver/session.hpp"

namespace cudac::analysis {

struct TracedCompile {
    std::string directory;
    std::string source;
    Words argv;  ///< With that one source, and with no step, output or depfile.
};

/// One for each CUDA source of an nvcc command.
std::vector<TracedCompile> compiles_in(const Words& command, const std::string& directory);

/// A source that no longer compiles is left out, with a notice. Throws Error if an nvcc has no time trace.
std::vector<SourceCosts> trace_compiles(const std::vector<TracedCompile>& compiles, driver::Session& session);

}  // namespace cudac::analysis
