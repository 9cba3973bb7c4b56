#pragma once

#include <string_view>

#include "cudac/report.hpp"

namespace cudac::report {

constexpr int schema_version = 1;

/// Without the command and flags, which no view shows. Throws Failure if it is no report that this version can read.
Report read_report(std::string_view text);

/// By its start alone, so that any version's report counts, and one that is cut short.
bool holds_report(const std::string& file);

/// Under a name of its own, however many builds write there at once.
void write_into_directory(const Report& report, const std::string& directory);

}  // namespace cudac::report
