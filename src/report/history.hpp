// The history: a short record of each of this user's recent calls, in two files of bounded size. Each call appends its
// record in one write, so it needs no lock. A record holds no command, message or variable, since those may hold a
// secret, and the values of flags are hidden where a reason names one.
#pragma once

#include "os/build_origin.hpp"
#include "report/reports.hpp"
#include "support/digest.hpp"

namespace cudac::report {

/// It keeps the report's times, stages, outputs and reasons. `command` is the key of the cache's note that holds the
/// command. A fault costs the record, and nothing else.
void add_to_history(const Report& report, const os::BuildOrigin& origin, const Digest& command,
                    const os::Environment& environment);

struct RecordedBuild {
    Reports reports;
    std::vector<Digest> commands;  ///< One for each report.
};

/// The last that was started in or below the directory, or compiled something there. Throws Failure if there is none.
RecordedBuild last_build(const std::string& directory, const os::Environment& environment);

/// "added -DTOKEN=..." for "added -DTOKEN=secret".
std::string without_values(std::string_view reason);

}  // namespace cudac::report
