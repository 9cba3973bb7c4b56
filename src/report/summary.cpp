#include "report/summary.hpp"

#include <map>

#include "diagnostics/names.hpp"
#include "os/path.hpp"
#include "report/causes.hpp"
#include "report/kernels.hpp"

namespace cudac::report {
namespace {

/// Keeps the first of equals first.
template <typename T, typename Weight, typename Row>
Table heaviest(Table table, std::vector<T> items, std::size_t most, Weight weight, Row row) {
    std::stable_sort(items.begin(), items.end(),
                     [&](const T& left, const T& right) { return weight(left) > weight(right); });
    return first_rows(std::move(table), items, most, row);
}

template <typename T, typename Keep>
std::vector<const T*> gather(const Reports& reports, std::vector<T> Report::*member, Keep keep) {
    std::vector<const T*> items;
    for (const auto& report : reports.read) {
        for (const auto& item : report.*member) {
            if (keep(item)) items.push_back(&item);
        }
    }
    return items;
}

Table slowest_files(const Reports& reports, std::size_t most) {
    using File = std::pair<std::string, double>;
    std::map<std::string, double> times;
    for (const auto* stage : gather(reports, &Report::stages,
                                    [](const auto& each) { return !each.source.empty() && each.duration_ms > 0; })) {
        times[stage->source] += stage->duration_ms;
    }
    return heaviest(
        {"Slowest files", {"File", "Seconds in stages"}, 1, {}, "slowest_files", {"file", "seconds_in_stages"}},
        std::vector<File>(times.begin(), times.end()), most, [](const File& file) { return file.second; },
        [](const File& file) {
            return Words{file.first, seconds(file.second)};
        });
}

/// From the stage that ended last, back through whichever of its inputs' stages let it start.
Table critical_path(const Reports& reports) {
    Table table{"Critical path of the longest call", {"Stage", "Start", "Seconds"}, 1, {},
                "critical_path_of_the_longest_call", {"stage", "start", "seconds"}};
    const auto longest =
        std::max_element(reports.read.begin(), reports.read.end(),
                         [](const auto& left, const auto& right) { return left.duration_ms < right.duration_ms; });
    if (longest == reports.read.end()) return table;
    const auto& stages = longest->stages;
    const auto end_of = [&](std::size_t index) { return stages[index].start_ms + stages[index].duration_ms; };
    std::vector<std::size_t> candidates;
    for (std::size_t index = 0; index < stages.size(); ++index) {
        if (stages[index].status != "skipped") candidates.push_back(index);
    }
    while (!candidates.empty()) {
        const auto last = *std::max_element(candidates.begin(), candidates.end(),
                                            [&](auto left, auto right) { return end_of(left) < end_of(right); });
        const auto& stage = stages[last];
        if (stage.duration_ms > 0)
            table.rows.insert(table.rows.begin(),
                              {label_of(stage), seconds(stage.start_ms), seconds(stage.duration_ms)});
        candidates = stage.after;
        // A placeholder takes no time to speak of, and ends late only because longer stages were given the cores first.
        std::erase_if(candidates,
                      [&](std::size_t index) { return index >= last || stages[index].kind == "placeholder"; });
        // A stage that guessed, or took an early output, started before some of its inputs' stages had ended.
        auto ended = candidates;
        std::erase_if(ended, [&](std::size_t index) { return end_of(index) > stage.start_ms + 1; });
        if (!ended.empty()) candidates = ended;
    }
    return table;
}

Table problems(const Reports& reports, std::size_t most) {
    return heaviest(
        {"Errors and warnings",
         {"Severity", "Place", "Message", "Hint"},
         4,
         {},
         "errors_and_warnings",
         {"severity", "place", "message", "hint"}},
        gather(reports, &Report::diagnostics, is_problem), most,
        [](const auto* each) { return each->severity == "error"; },
        [](const auto* each) {
            return Words{each->severity, place_of(*each), diagnostics::with_readable_symbols(each->message),
                         each->hint};
        });
}

Table kernel_table(const Reports& reports, std::size_t most) {
    const auto kernels = kernels_of(reports);
    const bool has_variants = std::ranges::adjacent_find(kernels, {}, [](const auto& each) {
                                  return std::tie(each.name, each.arch, each.source);
                              }) != kernels.end();
    auto table = heaviest(
        {"Kernels",
         {"Kernel", "Architecture", "Source", "Registers", "Shared bytes", "Stack bytes", "Spill bytes"},
         3,
         {},
         "kernels",
         {"kernel", "architecture", "source", "registers", "shared_bytes", "stack_bytes", "spill_bytes"},
         true},
        kernels, most, [](const auto& each) { return std::pair(each.spill_bytes, each.registers); },
        [&](const auto& each) {
            Words row{each.name,
                      each.arch,
                      path::name(each.source),
                      fmt::to_string(each.registers),
                      fmt::to_string(each.shared_bytes),
                      fmt::to_string(each.stack_bytes),
                      each.has_unknown_spills ? "?" : fmt::to_string(each.spill_bytes)};
            if (has_variants) row.insert(row.begin() + 3, each.output);
            return row;
        });
    if (!has_variants) return table;
    table.headings.insert(table.headings.begin() + 3, "Output");
    table.json_fields.insert(table.json_fields.begin() + 3, "output");
    ++table.first_number;
    return table;
}

}  // namespace

std::string seconds(double milliseconds) { return fmt::format("{:.2f}", milliseconds / 1000); }

Variants::Variants(const Reports& reports) {
    for (const auto& report : reports.read) {
        for (const auto& stage : report.stages) {
            if (!report.outputs.empty() && !stage.source.empty())
                outputs_by_source_[stage.source].insert(report.outputs[0].path);
        }
    }
}

std::string Variants::suffix_of(const Report& report, const std::string& source) const {
    const auto found = outputs_by_source_.find(source);
    return found == outputs_by_source_.end() || found->second.size() < 2 || report.outputs.empty()
               ? ""
               : " for " + report.outputs[0].path;
}

Totals totals_of(const Reports& reports) {
    Totals totals{.calls = reports.read.size()};
    if (!reports.read.empty()) totals.first_start_ms = reports.read[0].started_at_ms;
    for (const auto& report : reports.read)
        totals.first_start_ms = std::min(totals.first_start_ms, report.started_at_ms);
    for (const auto& report : reports.read) {
        totals.failed += report.status == "failed" ? 1 : 0;
        totals.hits += report.cache.result == "hit" ? 1 : 0;
        totals.fallbacks += report.fallback ? 1 : 0;
        totals.wall_ms = std::max(totals.wall_ms, report.started_at_ms + report.duration_ms - totals.first_start_ms);
        for (const auto& stage : report.stages) {
            totals.stage_ms += stage.duration_ms;
            totals.saved_ms += std::max(stage.saved_ms - stage.duration_ms, 0.0);
        }
    }
    return totals;
}

std::string headline_of(const Totals& totals) {
    return fmt::format(
        "{}{} in {} s: {} failed, {} from the cache, {} handed to nvcc whole. Stages ran for {} s, and the cache and "
        "resuming saved {} s.",
        totals.calls, totals.calls == 1 ? " call" : " calls", seconds(totals.wall_ms), totals.failed, totals.hits,
        totals.fallbacks, seconds(totals.stage_ms), seconds(totals.saved_ms));
}

Table slowest_stages(const Reports& reports, std::size_t most_rows) {
    std::vector<std::pair<const Report*, const Report::Stage*>> stages;
    for (const auto& report : reports.read) {
        for (const auto& stage : report.stages) {
            if (stage.duration_ms > 0) stages.emplace_back(&report, &stage);
        }
    }
    const Variants variants(reports);
    return heaviest(
        {"Slowest stages",
         {"Stage", "Where", "Seconds", "Peak MB"},
         2,
         {},
         "slowest_stages",
         {"stage", "where", "seconds", "peak_mb"}},
        std::move(stages), most_rows, [](const auto& each) { return each.second->duration_ms; },
        [&](const auto& each) {
            const auto& stage = *each.second;
            return Words{label_of(stage) + variants.suffix_of(*each.first, stage.source), stage.where,
                         seconds(stage.duration_ms), fmt::to_string(stage.peak_rss_kb / 1024)};
        });
}

std::vector<Table> tables_of(const Reports& reports, std::size_t most_rows, std::size_t most_kernels) {
    Table skipped{"Skipped", {"Report"}, 1, {}, "skipped", {"report"}};
    for (const auto& each : reports.skipped) skipped.rows.push_back({each});
    std::vector<Table> tables{problems(reports, 5 * most_rows),
                              slowest_files(reports, most_rows),
                              slowest_stages(reports, most_rows),
                              critical_path_of_build(reports, most_rows),
                              critical_path(reports),
                              reasons_for_rebuilding(reports, most_kernels),
                              missed_shortcuts(reports, most_rows),
                              kernel_table(reports, most_kernels),
                              skipped};
    std::erase_if(tables, [](const Table& table) { return table.rows.empty(); });
    return tables;
}

Table compare_kernels(const Reports& before, const Reports& after) {
    Table table{"Kernels that got worse", {"Kernel", "Architecture", "Resource", "Before", "After"}, 3,   {},
                "kernels_that_got_worse", {"kernel", "architecture", "resource", "before", "after"}, true};
    for (const auto& [kernel, resource, old, now] : changes_between(kernels_of(before), kernels_of(after))) {
        if (now > old)
            table.rows.push_back(
                {kernel.name, kernel.arch, std::string(resource), fmt::to_string(old), fmt::to_string(now)});
    }
    return table;
}

std::string explanation_of(const Report& report) {
    // Stages of one source mostly run for one reason, so they share a line.
    std::vector<std::pair<Words, Words>> groups;
    for (const auto& stage : report.stages) {
        if (stage.reason.empty() || stage.status == "skipped") continue;
        const Words key{stage.source, stage.status == "cached" ? ":" : " ran:", stage.reason};
        if (groups.empty() || groups.back().first != key) groups.push_back({key, {}});
        add_once(groups.back().second, stage.kind);
    }
    std::string text;
    for (const auto& [key, kinds] : groups)
        text += fmt::format("cudac: {}{}{}{} {}\n", join(kinds, ", "), key[0].empty() ? "" : " for ", key[0], key[1],
                            key[2]);
    return text + fmt::format("cudac: cache {}: {}\n", report.cache.result, report.cache.reason);
}

std::string label_of(const Report::Stage& stage) {
    Words parts{stage.kind};
    add_once(parts, stage.source);
    add_once(parts, stage.arch);
    return join(parts, " ");
}

std::string place_of(const Report::Diagnostic& diagnostic) {
    if (diagnostic.user_line > 0) return fmt::format("{}:{}", diagnostic.user_file, diagnostic.user_line);
    return diagnostic.line == 0 ? diagnostic.file : fmt::format("{}:{}", diagnostic.file, diagnostic.line);
}

}  // namespace cudac::report
