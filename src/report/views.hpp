// The formats of `cudac report`. In each, file names and messages stay text.
#pragma once

#include "report/locations.hpp"
#include "report/summary.hpp"

namespace cudac::report {

/// A headline and tables.
struct Page {
    std::string headline;
    std::vector<Table> tables;
};

std::string as_text(const Table& table);
std::string as_text(const Page& page);
std::string as_markdown(const Page& page);
/// With a timeline of the reports' stages.
std::string as_html(const Page& page, const Reports& reports);
std::string as_json_summary(const Page& page, const Reports& reports);
/// Paths are relative to `root`.
std::string as_sarif(const Reports& reports, const std::string& root);
std::string as_trace(const Reports& reports);

/// A GitHub Actions workflow command, with its line feed.
std::string as_annotation(const Report::Diagnostic& diagnostic, const Location& location);

/// On one line, in valid UTF-8, and with nothing that a terminal would obey.
std::string printable(std::string_view text);

}  // namespace cudac::report
