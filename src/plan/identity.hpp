// The two ways in which a result may differ from nvcc's. Both make it repeatable.
#pragma once

#include "plan/plan.hpp"

namespace cudac::plan {

/// Under cache.base_dir, names inputs and search directories relative to the working directory. A source whose
/// debug data would hold absolute paths anyway is left as it is.
void make_paths_relative(Plan& plan, const Words& inputs, const std::string& working_directory,
                         const std::string& base_dir);

/// A source with no external symbol gets a random module id. This derives the random part from all that tells two
/// objects of one source apart, so that objects which can be linked together never share an id.
void seed_module_ids(Plan& plan, const std::string& working_directory, const std::string& base_dir);

}  // namespace cudac::plan
