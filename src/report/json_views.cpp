#include "report/json.hpp"
#include "report/report_file.hpp"
#include "report/timeline.hpp"
#include "report/views.hpp"

namespace cudac::report {
namespace {

std::string uri_of(std::string file) {
    std::string uri = file.starts_with('/') ? "file://" : "";
    // A report may have been written on Windows.
    if (file.size() > 2 && file[1] == ':' && is_word_character(file[0]) && contains("/\\", file[2])) {
        uri = "file:///" + file.substr(0, 2);
        file = replace_all(file.substr(2), "\\", "/");
    }
    return uri + percent_encoded(file, "/");
}

Json sarif_result(const Report::Diagnostic& diagnostic, const Location& location) {
    // SARIF reads [text](target) in a message as a link, and {0} as a placeholder.
    const auto text = replace_all(replace_all(backslash_before(full_message(diagnostic), "[]"), "{", "{{"), "}", "}}");
    // GitHub refuses a result with no file or line. "." is the repository itself.
    Json place{{"artifactLocation", {{"uri", location.file.empty() ? "." : uri_of(location.file)}}},
               {"region", {{"startLine", std::max(location.line, 1U)}}}};
    if (location.line > 0 && location.column > 0) place["region"]["startColumn"] = location.column;
    return {{"ruleId", diagnostic.code.empty() ? diagnostic.severity : diagnostic.code},
            {"level", diagnostic.severity},
            {"message", {{"text", text}}},
            {"locations", Json::array({Json{{"physicalLocation", place}}})}};
}

}  // namespace

std::string as_json_summary(const Page& page, const Reports& reports) {
    const auto totals = totals_of(reports);
    Json summary{{"schema_version", schema_version}, {"calls", totals.calls},
                 {"failed", totals.failed},          {"hits", totals.hits},
                 {"fallbacks", totals.fallbacks},    {"wall_ms", totals.wall_ms},
                 {"stage_ms", totals.stage_ms},      {"saved_ms", totals.saved_ms}};
    for (const auto& table : page.tables) {
        auto& list = summary[table.json_name] = Json::array();
        for (const auto& row : table.rows) {
            auto& object = list.emplace_back();
            for (std::size_t i = 0; i < row.size(); ++i) {
                const auto number = i < table.first_number ? Json() : Json::parse(row[i], nullptr, false);
                object[table.json_fields[i]] = number.is_number() ? number : Json(row[i]);
            }
        }
    }
    return to_text(summary);
}

std::string as_sarif(const Reports& reports, const std::string& root) {
    Json results = Json::array();
    for (const auto& report : reports.read) {
        for (const auto& diagnostic : report.diagnostics) {
            if (is_problem(diagnostic))
                results.push_back(sarif_result(diagnostic, location_of(diagnostic, report, root)));
        }
    }
    Json run{{"tool", {{"driver", {{"name", "cudac"}, {"version", CUDAC_VERSION}}}}}, {"results", std::move(results)}};
    return to_text(
        {{"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"},
         {"version", "2.1.0"},
         {"runs", Json::array({std::move(run)})}});
}

std::string as_trace(const Reports& reports) {
    // One event at a time: as one tree, a large build's would take ten times the memory of its text.
    std::string text = "{\"displayTimeUnit\": \"ms\", \"traceEvents\": [\n";
    const char* separator = "";
    for (const auto& [stage, start_ms, lane] : lay_out_stages(reports, std::string::npos)) {
        text += std::exchange(separator, ",");
        text += to_text(
            {{"name", label_of(*stage)},
             {"cat", stage->kind},
             {"ph", "X"},
             {"ts", std::llround(start_ms * 1000)},
             {"dur", std::llround(stage->duration_ms * 1000)},
             {"pid", 1},
             {"tid", lane},
             {"args", {{"status", stage->status}, {"where", stage->where}, {"peak_rss_kb", stage->peak_rss_kb}}}},
            -1);
    }
    return text += "]}\n";
}

}  // namespace cudac::report
