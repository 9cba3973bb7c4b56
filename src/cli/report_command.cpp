#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "diagnostics/messages.hpp"
#include "driver/destinations.hpp"
#include "os/environment.hpp"
#include "os/io.hpp"
#include "report/history.hpp"
#include "report/report_file.hpp"
#include "report/views.hpp"
#include "support/error.hpp"

namespace cudac::cli {
namespace {

report::Reports load_or_refuse(const Words& paths) {
    auto reports = report::load_reports(paths);
    for (const auto& skipped : reports.skipped) print_warning("skipped " + report::printable(skipped));
    if (reports.read.empty()) throw Failure("there is no report to read in " + join(paths, ", "));
    return reports;
}

report::Page page_of(const report::Reports& reports, const std::string& format, bool is_history) {
    constexpr std::size_t most_rows = 10;
    constexpr std::size_t most_kernels_to_sort = 20'000;
    return {report::headline_of(report::totals_of(reports)),
            report::tables_of(reports, most_rows,
                              is_history || is_one_of(format, {"html", "json"}) ? most_kernels_to_sort : most_rows)};
}

std::string render(const report::Page& page, const report::Reports& reports, const std::string& format) {
    if (format == "json") return report::as_json_summary(page, reports);
    if (format == "markdown") return report::as_markdown(page);
    if (format == "html") return report::as_html(page, reports);
    if (format == "sarif") return report::as_sarif(reports, report::repository_root(os::Environment::current()));
    return format == "trace" ? report::as_trace(reports) : report::as_text(page);
}

/// `build` has annotated its own errors already.
void annotate_errors(const report::Reports& reports, const std::vector<Report::Diagnostic>& findings,
                     const std::string& root) {
    Words lines;
    const auto add = [&](const std::vector<Report::Diagnostic>& diagnostics, const Report& report) {
        for (const auto& diagnostic : diagnostics) {
            if (diagnostic.severity == "error")
                add_once(lines, report::as_annotation(diagnostic, report::location_of(diagnostic, report, root)));
        }
    };
    for (const auto& report : reports.read) {
        if (!report.annotated) add(report.diagnostics, report);
    }
    add(findings, {});
    os::print(os::Stream::err, join(lines, ""));
}

}  // namespace

int report_command(const ReportOptions& options) {
    if (options.compare && (options.paths.size() != 2 || is_one_of(options.format, {"sarif", "trace"}))) {
        throw UsageError("--compare takes OLD and NEW, and the format text, json, markdown or html");
    }
    if (options.fail_on_worse && !options.compare) throw UsageError("--fail-on-worse needs --compare OLD NEW");
    if (report::holds_report(options.output))
        throw UsageError(fmt::format("-o takes the view's own file, and would overwrite the report {}",
                                     quoted_text(options.output)));
    if (!options.output.empty()) driver::require_writable({options.output}, {});
    if (options.paths.empty() && options.gates.is_set())
        throw UsageError(
            "the history lists no kernels, so a gate needs reports; set report.dir for the build, and name that "
            "directory");
    const auto reports = options.paths.empty()
                             ? report::last_build(os::working_directory(), os::Environment::current()).reports
                             : load_or_refuse(options.compare ? Words{options.paths[1]} : options.paths);
    const auto before = options.compare ? load_or_refuse({options.paths[0]}) : report::Reports();
    report::Page page{"No kernel got worse.", {}};
    if (!options.compare) {
        page = page_of(reports, options.format, options.paths.empty());
    } else if (const auto worse = report::compare_kernels(before, reports); !worse.rows.empty()) {
        page = {"Some kernels use more than before.", {worse}};
    }
    const auto text = render(page, reports, options.format);
    options.output.empty() ? print_result(text) : os::write_file(options.output, text);

    const bool is_gated = options.gates.is_set() || options.fail_on_worse;
    auto findings = is_gated ? report::check_gates(reports, options.gates) : std::vector<Report::Diagnostic>();
    if (options.fail_on_worse && !report::have_common_kernel(before, reports))
        findings.push_back(diagnostics::own_message(
            "error", "--fail-on-worse has nothing to compare: no kernel is in both, for the same architecture"));
    if (options.fail_on_worse && !page.tables.empty())
        findings.push_back(diagnostics::own_message("error", "some kernels use more than before (--fail-on-worse)"));
    for (const auto& finding : findings) os::print(os::Stream::err, report::printable(trim(finding.text)) + '\n');
    const auto environment = os::Environment::current();
    if (environment.get("GITHUB_ACTIONS") == "true" && !options.no_annotations)
        annotate_errors(options.compare ? report::Reports() : reports, findings, report::repository_root(environment));
    return static_cast<int>(report::has_error(findings) ? ExitCode::failed : ExitCode::ok);
}

}  // namespace cudac::cli
