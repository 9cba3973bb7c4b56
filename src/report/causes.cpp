#include "report/causes.hpp"

#include <fmt/format.h>

#include <map>
#include <set>
#include <utility>

namespace cudac::report {
namespace {

double end_of_call(const Report& report) { return report.started_at_ms + report.duration_ms; }

/// Its first source, or else its first output.
std::string subject_of(const Report& report) {
    const auto stage = std::ranges::find_if(report.stages, [](const auto& each) { return !each.source.empty(); });
    return stage != report.stages.end() ? stage->source
           : report.outputs.empty()     ? "a call that went to the compiler whole"
                                        : report.outputs[0].path;
}

/// Keeps the dearest rows, whose last cell is in seconds.
Table with_dearest_first(Table table, std::size_t most_rows) {
    auto rows = std::exchange(table.rows, {});
    std::ranges::stable_sort(rows, std::greater(), [](const Words& row) { return std::stod(row.back()); });
    return first_rows(std::move(table), rows, most_rows, std::identity());
}

}  // namespace

Table critical_path_of_build(const Reports& reports, std::size_t most_rows) {
    Table table{"Critical path of the build", {"Call", "Start", "Seconds"}, 1, {},
                "critical_path_of_the_build", {"call", "start", "seconds"}};
    if (reports.read.size() < 2) return table;
    std::vector<const Report*> calls;
    calls.reserve(reports.read.size());
    for (const auto& report : reports.read) calls.push_back(&report);
    std::ranges::sort(calls, std::greater(), [](const Report* each) { return end_of_call(*each); });
    const auto origin_ms = totals_of(reports).first_start_ms;
    auto limit_ms = end_of_call(*calls[0]);
    for (const auto* call : calls) {
        if (end_of_call(*call) > limit_ms) continue;
        limit_ms = call->started_at_ms;
        table.rows.push_back({subject_of(*call), seconds(call->started_at_ms - origin_ms), seconds(call->duration_ms)});
    }
    // Not by the printed starts, which are rounded: a hit and the call after it may show the same one.
    const std::vector<Words> in_order(table.rows.rbegin(), table.rows.rend());
    table = with_dearest_first(std::move(table), most_rows);
    std::ranges::sort(table.rows, {}, [&](const Words& row) { return std::ranges::find(in_order, row); });
    return table;
}

Table reasons_for_rebuilding(const Reports& reports, std::size_t most_rows) {
    Table table{"Why files were built",
                {"File", "Reason", "Seconds in stages"},
                2,
                {},
                "reasons",
                {"file", "reason", "seconds_in_stages"}};
    const Variants variants(reports);
    for (const auto& report : reports.read) {
        std::map<std::string, std::pair<std::string, double>> by_source;
        for (const auto& stage : report.stages) {
            if (stage.status != "ran" && stage.status != "failed") continue;
            auto& [reason, ms] = by_source[stage.source];
            if (reason.empty()) reason = stage.reason;
            ms += stage.duration_ms;
        }
        for (const auto& [source, cause] : by_source) {
            const auto file = !source.empty()          ? source + variants.suffix_of(report, source)
                              : report.outputs.empty() ? "the whole call"
                                                       : report.outputs[0].path;
            const bool has_failed = std::ranges::any_of(report.stages, [&source = source](const auto& each) {
                return each.source == source && each.status == "failed";
            });
            if (!cause.first.empty() || has_failed)
                table.rows.push_back({file + (has_failed ? " (failed)" : ""), cause.first, seconds(cause.second)});
        }
    }
    return with_dearest_first(std::move(table), most_rows);
}

Table missed_shortcuts(const Reports& reports, std::size_t most_rows) {
    struct Loss {
        Words shortcuts;
        std::set<std::string> files;
        double ms = 0;
    };
    std::map<std::string, Loss> by_reason;
    for (const auto& report : reports.read) {
        if (report.fallback && !is_one_of(*report.fallback, {"query", "preprocessing only"})) {
            auto& loss = by_reason[*report.fallback];
            loss.shortcuts = {"all, and the cache"};
            loss.files.insert(fmt::to_string(report.started_at_ms));
            loss.ms += report.duration_ms;
        }
        for (const auto& stage : report.stages) {
            std::set<std::string_view> counted;
            for (const auto& miss : stage.missed_shortcuts) {
                auto& loss = by_reason[miss.reason];
                add_once(loss.shortcuts, miss.name);
                loss.files.insert(report.directory + '/' + stage.source);
                if (counted.insert(miss.reason).second) loss.ms += miss.most_cost_ms;
            }
        }
    }
    Table table{"Shortcuts that were turned off",
                {"Shortcuts", "By", "Files", "Seconds lost, at most"},
                2,
                {},
                "missed_shortcuts",
                {"shortcuts", "reason", "files", "most_seconds_lost"}};
    for (const auto& [reason, loss] : by_reason)
        table.rows.push_back({join(loss.shortcuts, ", "), reason, fmt::to_string(loss.files.size()), seconds(loss.ms)});
    return with_dearest_first(std::move(table), most_rows);
}

}  // namespace cudac::report
