// cache.base_dir, which lets checkouts in different places share results.
#pragma once

#include "plan/plan.hpp"

namespace cudac::plan {

/// Names the inputs and search directories below it relative to the working directory. A source whose flags
/// record or remap absolute paths is left as it is, and so is a call whose depfile could not be put right again.
void make_paths_relative(Plan& plan, const Words& inputs, const std::string& working_directory,
                         const std::string& base_dir);

}  // namespace cudac::plan
