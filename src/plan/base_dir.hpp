// cache.base_dir, which lets checkouts in different places share results.
#pragma once

#include "plan/graph.hpp"

namespace cudac::plan {

struct BaseDirs {
    Words real;
    Respellings links = {};  ///< From each one that the setting names through a link, to its real path.
};

/// The one that holds the path; empty if none does.
std::string base_of(const std::string& path, const Words& base_dirs);

/// Names the inputs and search directories below `base_dirs` relative to the working directory. A call whose depfile
/// could not be put right again is left as it is. So is a source whose flags record or remap absolute paths, unless
/// `relocate` is set and its tools can be made to record relative ones.
void make_paths_relative(Graph& graph, const std::string& working_directory, const BaseDirs& base_dirs, bool relocate);

}  // namespace cudac::plan
