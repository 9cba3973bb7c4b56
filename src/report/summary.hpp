// What the views show of a set of reports, as titled tables of plain text.
#pragma once

#include <map>
#include <set>

#include "cudac/report.hpp"
#include "report/reports.hpp"

namespace cudac::report {

struct Table {
    std::string title;
    Words headings;
    std::size_t first_number = 0;  ///< Columns from here on hold numbers.
    std::vector<Words> rows = {};
    std::string json_name = {};       ///< The table's field in the JSON view.
    Words json_fields = {};           ///< The columns' fields there.
    bool starts_with_kernel = false;  ///< The first column holds full names, which a view for people shortens.
};

/// Formats only the rows that are shown. The title says so if there are more.
template <typename Ranked, typename Row>
Table first_rows(Table table, const std::vector<Ranked>& ranked, std::size_t most, const Row& row) {
    if (ranked.size() > most) table.title += fmt::format(" ({} of {})", most, ranked.size());
    for (std::size_t i = 0; i < std::min(most, ranked.size()); ++i) table.rows.push_back(row(ranked[i]));
    return table;
}

struct Totals {
    std::size_t calls = 0;
    std::size_t failed = 0;
    std::size_t hits = 0;
    std::size_t fallbacks = 0;
    double first_start_ms = 0;
    double wall_ms = 0;
    double stage_ms = 0;
    double saved_ms = 0;
};

/// Tells apart the calls that build one source into different outputs, as with several -D values.
class Variants {
  public:
    explicit Variants(const Reports& reports);
    /// " for OUTPUT", or nothing if the source has only one.
    [[nodiscard]] std::string suffix_of(const Report& report, const std::string& source) const;

  private:
    std::map<std::string, std::set<std::string>> outputs_by_source_;
};

std::string seconds(double milliseconds);

Totals totals_of(const Reports& reports);
std::string headline_of(const Totals& totals);

/// Diagnostics, the slowest files and stages, the tables of causes.hpp, and kernels. Empty tables are left out.
/// `most_kernels` also limits the files whose reasons are given.
std::vector<Table> tables_of(const Reports& reports, std::size_t most_rows, std::size_t most_kernels);
Table slowest_stages(const Reports& reports, std::size_t most_rows);

/// The kernels that use more of anything than before, with both figures.
Table compare_kernels(const Reports& before, const Reports& after);

/// Why each stage ran, and what the cache did, as lines for the terminal.
std::string explanation_of(const Report& report);

std::string label_of(const Report::Stage& stage);
/// "file:line" in the user's own code if that is known, or what there is of it.
std::string place_of(const Report::Diagnostic& diagnostic);
inline bool is_problem(const Report::Diagnostic& diagnostic) {
    return is_one_of(diagnostic.severity, {"error", "warning"});
}

}  // namespace cudac::report
