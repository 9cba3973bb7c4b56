// Reads what `nvcc --dryrun` prints into words. Knows the shell syntax of the list, and nothing of its tools.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "toolkit/queries.hpp"

namespace cudac::plan {

struct Listing {
    /// A depfile, which nvcc writes itself, stands here as {depfile_command, PATH}.
    std::vector<Words> commands;
    Words removed;
    std::map<std::string, std::string> variables;
    std::string warnings;
};

constexpr std::string_view depfile_command = "-- Filter Dependencies -- > ";

/// Temporary files, which nvcc must have been told to put in the scratch directory's temporary folder, get the names
/// that `nvcc --keep` gives them. Throws NotUnderstood wherever a shell would do more than remove quotes.
Listing read_listing(std::string_view text, const toolkit::Ask& ask);

/// What nvcc has to say for itself, as when it refuses a call.
std::string without_stages(std::string_view text);

}  // namespace cudac::plan
