// Depfiles, made as nvcc makes them: from the line markers of the preprocessor's output.
#pragma once

#include "flags/call.hpp"
#include "plan/graph.hpp"

namespace cudac::plan {

enum class DepfileStyle : std::uint8_t {
    nvcc,      ///< The last source overwrites the depfile, and only spaces are escaped.
    complete,  ///< It has every source's files, and all of make's escapes.
};

/// A `depfile` stage with this flag names a file that does not exist, so that a build always makes its target again.
constexpr std::string_view never_up_to_date = "--never-up-to-date";

/// Gives each source a `dependencies` stage that lists its files, and each depfile a stage that writes it.
void plan_depfiles(Graph& graph, const flags::Call& call, DepfileStyle style);

/// Undoes cache.base_dir for a name with backslash escapes. make may read a depfile in another directory, and knows a
/// generated header by one spelling only.
std::string as_the_call_names_it(const std::string& file, const Respellings& respellings,
                                 std::string (*escaped)(std::string_view));

/// For a target or a prerequisite.
std::string escaped_for_make(std::string_view file);

}  // namespace cudac::plan
