// Depfiles, made as nvcc makes them: from the line markers of the preprocessor's output.
#pragma once

#include "flags/call.hpp"
#include "plan/graph.hpp"

namespace cudac::plan {

enum class DepfileStyle : std::uint8_t {
    nvcc,      ///< The last source overwrites the depfile, and only spaces are escaped.
    complete,  ///< It has every source's files, and all of make's escapes.
};

/// Gives each source a `dependencies` stage that lists its files, and each depfile a stage that writes it.
void plan_depfiles(Graph& graph, const flags::Call& call, DepfileStyle style);

/// For a target or a prerequisite.
std::string escaped_for_make(std::string_view file);

}  // namespace cudac::plan
