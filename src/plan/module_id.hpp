// A source with no external symbol gets a random module id. This derives the random part from what tells two objects
// of one source apart, so that builds are repeatable and objects that are linked together do not share an id.
#pragma once

#include "plan/plan.hpp"
#include "support/digest.hpp"

namespace cudac::plan {

void seed_module_ids(Plan& plan, const std::string& working_directory, const std::string& base_dir);

/// The command of a stage that `seeds_from_input`, once that input is known.
Words seeded_command(const Stage& stage, const Digest& input);

}  // namespace cudac::plan
