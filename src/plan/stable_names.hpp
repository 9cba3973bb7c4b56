// Gives a graph's tools the stable names of os/folder_aliases.hpp.
#pragma once

#include "os/folder_aliases.hpp"
#include "plan/graph.hpp"

namespace cudac::plan {

/// Only the paths of sources, headers and a depfile's targets change. A macro keeps its value, since the build may
/// follow that path. Nothing changes if any other flag names such a folder, or if a tool is a script or lies in one.
void use_stable_names(Graph& graph, const std::string& working_directory, const os::FolderAliases& aliases);

}  // namespace cudac::plan
