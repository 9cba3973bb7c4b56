// Joins the commands of nvcc's stage list into a graph: which unit each belongs to, and whose files it reads.
#pragma once

#include "plan/graph.hpp"
#include "plan/listing.hpp"

namespace cudac::plan {

/// A name that nvcc was given in place of a path that its shell would have changed.
struct PlainName {
    std::string name;
    std::string given;
    std::string absolute;
};

struct CallFiles {
    Words inputs;  ///< As they were given.
    std::vector<PlainName> plain_names;
    Words destinations;  ///< If not empty: where the outputs go, in order, whatever nvcc calls them.
};

/// Where nvcc would write a depfile, the graph has a bare `dependencies` stage, for `plan_depfiles` to finish.
/// Throws NotUnderstood at any tool or file that it cannot place.
Graph read_graph(Listing listing, const CallFiles& files);

}  // namespace cudac::plan
