// cache.base_dir, which lets checkouts in different places share results.
#pragma once

#include "plan/graph.hpp"

namespace cudac::plan {

/// Names the inputs and search directories below `base_dir` relative to the working directory. A source whose flags
/// record or remap absolute paths is left as it is, and so is a call whose depfile could not be put right again.
void make_paths_relative(Graph& graph, const std::string& working_directory, const std::string& base_dir);

}  // namespace cudac::plan
