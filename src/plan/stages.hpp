// Recognises the tools in a listing, and finds the files that each reads and writes by their role.
#pragma once

#include <optional>

#include "plan/listing.hpp"
#include "plan/plan.hpp"

namespace cudac::plan {

/// A name that nvcc was given in place of one that its shell would have changed.
struct StandIn {
    std::string name;
    std::string given;
    std::string absolute;
};

struct CallFiles {
    Words inputs;  ///< As they were given.
    std::vector<StandIn> stand_ins;
    Words destinations;  ///< If not empty: where the outputs go, in order, whatever nvcc calls them.
};

/// Depfile stages are left for `plan_depfiles` to finish. Throws NotUnderstood at any tool or file it cannot place.
Plan read_stages(Listing listing, const CallFiles& files);

}  // namespace cudac::plan
