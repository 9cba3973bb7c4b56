// From nvcc's stage list to the graph that cudac runs, before any shortcut has changed it.
#pragma once

#include "plan/base_dir.hpp"
#include "plan/depfile.hpp"
#include "plan/read_graph.hpp"

namespace cudac::plan {

struct Options {
    CallFiles files;
    std::string working_directory;
    BaseDirs base_dirs;
    bool relocate = false;
    DepfileStyle depfile_style = DepfileStyle::nvcc;
    os::FolderAliases folder_aliases = {};
    Role only_product = Role::none;  ///< See `keep_device_code`.
    bool list_resources = false;
    bool count_spills = true;  ///< Among those. It takes a second run of ptxas.
};

/// The command that makes nvcc print its list for the call.
Words listing_command(const flags::Call& call, const CallFiles& files);

/// Stand-ins for the inputs whose paths nvcc's shell would change, for a caller to whom every path is literal.
std::vector<PlainName> plain_names_for(const Words& inputs, const std::string& working_directory);

/// Sets the safety of a host compiler's stage. Throws NeedsFallback if it has a flag that cudac does not know.
void judge_host_flags(Stage& stage);

/// Throws NeedsFallback when the call must go to plain nvcc.
Graph make_graph(Listing listing, const flags::Call& call, const Options& options);

}  // namespace cudac::plan
