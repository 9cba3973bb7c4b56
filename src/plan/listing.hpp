// Reads what `nvcc --dryrun` prints into words. It knows the shell syntax of the list, and nothing of its tools.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "toolkit/queries.hpp"

namespace cudac::plan {

struct Listing {
    struct Command {
        Words argv;  ///< Empty where nvcc itself writes `depfile`.
        std::string depfile = {};
    };

    std::vector<Command> commands;
    Words removed;
    std::map<std::string, std::string> variables;
    std::string warnings;
};

/// Temporary files, which nvcc must have been told to put in the scratch directory's temporary folder, get the names
/// that `nvcc --keep` gives them. Throws NotUnderstood wherever a shell would do more than remove quotes.
Listing read_listing(std::string_view text, const toolkit::Ask& ask);

/// nvcc's answer when it will not even list a call's stages.
struct Refusal {
    std::string messages;
    bool is_about_flags = false;  ///< Otherwise it is about the host compiler.
};
Refusal read_refusal(std::string_view text);

}  // namespace cudac::plan
