// Which build a process belongs to. make and ninja start a cudac for each source, and tell it nothing of the others.
#pragma once

#include "os/environment.hpp"

namespace cudac::os {

/// For a command that starts several cudac processes itself: the build's id, a line feed, and its directory.
constexpr const char* origin_variable = "CUDAC_BUILD_ORIGIN";

struct BuildOrigin {
    std::string id;         ///< The same for all calls of one build. Empty for a call that is a build by itself.
    std::string directory;  ///< Where the build was started.
};

/// From the variable, or else from the outermost build tool among the processes that have led to this one.
BuildOrigin build_origin(const Environment& environment);
BuildOrigin origin_among_ancestors();
/// Of all the processes that have led to this one.
std::vector<Words> commands_of_ancestors();

/// Makes the processes that get these variables one new build.
void start_build(Environment& environment);

}  // namespace cudac::os
