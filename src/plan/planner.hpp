// From nvcc's stage list to the plan that cudac runs.
#pragma once

#include "flags/call.hpp"
#include "plan/stages.hpp"
#include "support/error.hpp"

namespace cudac::plan {

struct Options {
    CallFiles files;
    std::string working_directory;
    std::string base_dir;
    bool complete_depfiles = false;
    bool split_host = true;
    bool use_checkpoints = true;
    bool list_resources = false;
};

/// The command that makes nvcc print its list for the call.
Words listing_command(const flags::Call& call, const CallFiles& files);

/// Stand-ins for the inputs whose paths nvcc's shell would change, for a caller to whom every path is literal.
std::vector<StandIn> stand_ins_for(const Words& inputs, const std::string& working_directory);

/// Throws NotUnderstood when the call must go to nvcc whole.
Plan make_plan(Listing listing, const flags::Call& call, const Options& options);

/// A flag made the host compiler name files after its output, so the output must have its real name.
struct NeedsRealOutputName : NotUnderstood {
    using NotUnderstood::NotUnderstood;
};

}  // namespace cudac::plan
