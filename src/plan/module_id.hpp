// A module id ends in the name of the source's first external symbol, or in a random number if it has none. cudac
// derives that number, so that builds are repeatable. It derives it from what tells two objects of one source apart,
// so that objects which are linked together do not share an id.
#pragma once

#include "plan/graph.hpp"
#include "support/digest.hpp"

namespace cudac::plan {

constexpr std::string_view seed_option = "--frandom-seed";

/// Seeds each source from its name, which is enough while the id stays inside the object.
void seed_module_ids(Graph& graph, const std::string& working_directory, const Words& base_dirs);

/// Whether other objects can see the id that this stage makes. They can in relocatable code, and through the members
/// of an unnamed namespace.
bool exports_module_id(const Stage& stage, std::string_view preprocessed);

/// Gives the stage a seed that also follows the flags, the outputs' paths and its input. Before nvcc 12.9 there is no
/// seed to give.
void make_seed_unique(Stage& stage, const Graph& graph, const Digest& input);

/// Whether the id that this stage made ends in a random number.
bool is_random(std::string_view module_id, const Stage& stage);

}  // namespace cudac::plan
