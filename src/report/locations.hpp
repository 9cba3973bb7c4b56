// Where a code-hosting service should show a message.
#pragma once

#include "cudac/report.hpp"
#include "os/environment.hpp"

namespace cudac::report {

struct Location {
    std::string file;  ///< Relative to the repository if it is in there. Empty if the report names no file at all.
    unsigned line = 0;
    unsigned column = 0;
};

/// GITHUB_WORKSPACE, or else the repository around the working directory, or else that directory.
std::string repository_root(const os::Environment& environment);

/// The user's own line if there is one. A message with no place, as ptxas's and the linker's are, gets its source.
Location location_of(const Report::Diagnostic& diagnostic, const Report& report, const std::string& root);

/// The message with its hint, and with its own place if that is in a library.
std::string full_message(const Report::Diagnostic& diagnostic);

}  // namespace cudac::report
