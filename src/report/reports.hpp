// A set of reports, read from the disk.
#pragma once

#include <vector>

#include "cudac/report.hpp"
#include "support/text.hpp"

namespace cudac::report {

struct Reports {
    std::vector<Report> read;
    Words skipped;  ///< "FILE: why".
};

/// Of a directory, the .json files in it. Throws UsageError for a path that does not exist.
Reports load_reports(const Words& paths);

}  // namespace cudac::report
