#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "driver/destinations.hpp"
#include "os/environment.hpp"
#include "os/io.hpp"
#include "report/report_file.hpp"
#include "report/views.hpp"
#include "support/error.hpp"

namespace cudac::cli {
namespace {

report::Reports load_or_refuse(const Words& paths) {
    auto reports = report::load_reports(paths);
    for (const auto& skipped : reports.skipped)
        os::print(os::Stream::err, fmt::format("cudac: warning: skipped {}\n", report::printable(skipped)));
    if (reports.read.empty()) throw Failure("there is no report to read in " + join(paths, ", "));
    return reports;
}

report::Page page_of(const report::Reports& reports, const std::string& format) {
    constexpr std::size_t most_rows = 10;
    constexpr std::size_t most_kernels_to_sort = 20'000;
    return {
        report::headline_of(report::totals_of(reports)),
        report::tables_of(reports, most_rows, is_one_of(format, {"html", "json"}) ? most_kernels_to_sort : most_rows)};
}

std::string render(const report::Page& page, const report::Reports& reports, const std::string& format) {
    if (format == "json") return report::as_json_summary(page, reports);
    if (format == "markdown") return report::as_markdown(page);
    if (format == "html") return report::as_html(page, reports);
    if (format == "sarif") return report::as_sarif(reports);
    return format == "trace" ? report::as_trace(reports) : report::as_text(page);
}

void annotate_errors(const report::Reports& reports) {
    for (const auto& report : reports.read) {
        for (const auto& diagnostic : report.diagnostics) {
            if (diagnostic.severity == "error") os::print(os::Stream::err, report::as_annotation(diagnostic));
        }
    }
}

}  // namespace

int report_command(const ReportOptions& options) {
    if (options.compare && (options.paths.size() != 2 || is_one_of(options.format, {"sarif", "trace"}))) {
        throw UsageError("--compare takes OLD and NEW, and the format text, json, markdown or html");
    }
    if (report::holds_report(options.output))
        throw UsageError(fmt::format("-o takes the view's own file, and would overwrite the report {}",
                                     quoted_text(options.output)));
    if (!options.output.empty()) driver::require_writable({options.output}, {});
    const auto reports = load_or_refuse(options.compare ? Words{options.paths[1]} : options.paths);
    report::Page page{"No kernel got worse.", {}};
    if (!options.compare) {
        page = page_of(reports, options.format);
    } else if (const auto worse = report::compare_kernels(load_or_refuse({options.paths[0]}), reports);
               !worse.rows.empty()) {
        page = {"Some kernels use more than before.", {worse}};
    }
    const auto text = render(page, reports, options.format);
    options.output.empty() ? print_result(text) : os::write_file(options.output, text);
    if (os::Environment::current().get("GITHUB_ACTIONS") == "true" && !options.compare) annotate_errors(reports);
    return 0;
}

}  // namespace cudac::cli
