// A source with no external symbol gets a random module id. cudac derives that part, so that builds are repeatable,
// from what tells two objects of one source apart, so that those which are linked together do not share it.
#pragma once

#include "plan/plan.hpp"
#include "support/digest.hpp"

namespace cudac::plan {

/// From each source's flags, which is enough while the id stays inside the object.
void seed_module_ids(Plan& plan, const std::string& working_directory, const std::string& base_dir);

/// For a stage that `makes_module_id`: relocatable code exports the id, and so do the members of an unnamed namespace.
bool exports_module_id(const Stage& stage, std::string_view preprocessed);

/// The stage's command, with a seed that also follows the outputs' paths and the stage's input.
Words with_unique_seed(const Plan& plan, const Stage& stage, const Digest& input);

/// Whether the id that this command made has a random part.
bool is_random(std::string_view module_id, const Words& command);

}  // namespace cudac::plan
