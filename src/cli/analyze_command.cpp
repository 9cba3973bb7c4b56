// cudac analyze: which headers, templates and kernels take the compile time, and what to do about it.
#include <fmt/format.h>

#include "analysis/advice.hpp"
#include "analysis/trace.hpp"
#include "analysis/traced_compile.hpp"
#include "builder/gpu_probe.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/direct_flags.hpp"
#include "driver/destinations.hpp"
#include "driver/recording.hpp"
#include "os/host.hpp"
#include "os/io.hpp"
#include "os/path.hpp"
#include "report/history.hpp"
#include "report/json.hpp"
#include "report/views.hpp"

namespace cudac::cli {
namespace {

struct Analysis {
    std::vector<analysis::SourceCosts> sources;
    analysis::Ranking ranking;
    std::vector<analysis::Advice> advice;
};

std::string from_here(const std::string& file) {
    static const auto here = os::working_directory();
    return path::is_absolute(file) && path::is_within(file, here) ? path::relative(file, here) : file;
}

std::vector<analysis::TracedCompile> compiles_of_request(Request request) {
    if (has(request.sources, "-")) throw UsageError("analyze takes a file, and not standard input");
    for (const auto& source : request.sources) {
        if (!os::is_file(source)) throw UsageError("no such source: " + quoted_text(source));
        if (!driver::is_source(source)) throw UsageError(quoted_text(source) + " is neither a source nor a trace");
    }
    request.kind = Kind::object;
    request.output.clear();
    request.flag_words = without_steps(request.flag_words);
    request.dry_run = true;
    const auto report = builder::build(request, {}).report;
    for (const auto& each : report.diagnostics) {
        if (report.exit_code != 0 && each.severity == "error")
            throw Error(static_cast<ExitCode>(report.exit_code), each.message);
    }
    auto compiles = analysis::compiles_in(report.command, os::working_directory());
    if (compiles.empty()) throw UsageError("nvcc traces only CUDA sources. Name a .cu file, or add -x cu");
    return compiles;
}

/// The calls that took longest come first, so that none of them starts last.
std::vector<analysis::TracedCompile> compiles_of_build(const report::RecordedBuild& build, driver::Session& session) {
    std::multimap<double, analysis::TracedCompile, std::greater<>> by_time;
    std::set<std::pair<std::string, Words>> seen;
    std::size_t lost = 0;
    for (std::size_t index = 0; index < build.commands.size(); ++index) {
        const auto& call = build.reports.read[index];
        if (build.commands[index] == Digest()) continue;
        const auto command = driver::recorded_command(build.commands[index], session.cache.store());
        lost += command ? 0 : 1;
        for (auto& compile :
             command ? analysis::compiles_in(*command, call.directory) : std::vector<analysis::TracedCompile>()) {
            if (seen.emplace(compile.directory, compile.argv).second)
                by_time.emplace(call.duration_ms + report::totals_of({{call}, {}}).saved_ms, std::move(compile));
        }
    }
    if (lost > 0)
        session.listener.on_notice(
            fmt::format("the cache does not hold the commands of {} of the build's calls, which are left out", lost));
    if (by_time.empty())
        throw Failure("the last build has no CUDA source to analyze. Name one, as in `cudac analyze k.cu -O3`");
    std::vector<analysis::TracedCompile> compiles;
    for (auto& [ms, compile] : by_time) compiles.push_back(std::move(compile));
    return compiles;
}

Words shown_includers(const analysis::RankedHeader& header) {
    auto names = header.included_by;
    for (auto& name : names) name = from_here(name);
    return names;
}

std::string as_json(const Analysis& found) {
    using report::Json, report::rounded;
    Json json;
    for (const auto* list : {"sources", "headers", "templates", "kernels", "advice"}) json[list] = Json::array();
    for (const auto& each : found.sources)
        json["sources"].push_back({{"name", from_here(each.source)}, {"ms", rounded(each.ms)}});
    for (const auto& each : found.ranking.headers)
        json["headers"].push_back({{"name", from_here(each.name)},
                                   {"ms", rounded(each.ms)},
                                   {"sources", each.sources},
                                   {"included_by", shown_includers(each)}});
    for (const auto& each : found.ranking.templates)
        json["templates"].push_back({{"name", each.name}, {"ms", rounded(each.ms)}, {"instances", each.instances}});
    for (const auto& each : found.ranking.kernels)
        json["kernels"].push_back({{"name", each.name},
                                   {"ms", rounded(each.ms)},
                                   {"cicc_ms", rounded(each.cost.cicc_ms)},
                                   {"ptxas_ms", rounded(each.cost.ptxas_ms)},
                                   {"instances", each.instances},
                                   {"source", from_here(each.source)}});
    for (const auto& each : found.advice)
        json["advice"].push_back({{"kind", each.kind}, {"text", each.text}, {"saves_ms", rounded(each.saves_ms)}});
    return report::to_text(json);
}

report::Page page_of(const Analysis& found, std::size_t most) {
    using report::first_rows, report::seconds;
    double ms = 0;
    for (const auto& source : found.sources) ms += source.ms;
    // A library's header is known by its last names.
    const auto brief = [](const std::string& file) {
        constexpr std::size_t longest = 40;
        const auto name = from_here(file);
        return name.size() <= longest ? name
                                      : fmt::format(".../{}/{}", path::name(path::parent(name)), path::name(name));
    };
    report::Page page{fmt::format("Plain nvcc takes {} s for {}.", seconds(ms),
                                  found.sources.size() == 1 ? from_here(found.sources[0].source)
                                                            : fmt::format("{} sources", found.sources.size())),
                      {}};
    if (found.sources.size() > 1)
        page.tables.push_back(first_rows({"Sources", {"Source", "Kernels", "Seconds for device code", "Seconds"}, 1},
                                         found.sources, most, [](const auto& each) {
                                             return Words{from_here(each.source), fmt::to_string(each.kernels.size()),
                                                          seconds(each.device_code_ms), seconds(each.ms)};
                                         }));
    page.tables.push_back(first_rows(
        {"Headers, with what they include", {"Header", "Included by", "Sources", "Seconds"}, 2}, found.ranking.headers,
        most, [&](const auto& each) {
            const auto others = each.included_by.size() - 1;
            return Words{brief(each.name),
                         brief(each.included_by[0]) + (others == 0 ? "" : fmt::format(" and {} more", others)),
                         fmt::to_string(each.sources), seconds(each.ms)};
        }));
    page.tables.push_back(first_rows({"Templates", {"Template", "Instances", "Seconds"}, 1}, found.ranking.templates,
                                     most, [](const auto& each) {
                                         return Words{each.name, fmt::to_string(each.instances), seconds(each.ms)};
                                     }));
    page.tables.push_back(first_rows({.title = "Kernels",
                                      .headings = {"Kernel", "Source", "Instances", "cicc", "ptxas", "Seconds"},
                                      .first_number = 2,
                                      .starts_with_kernel = true},
                                     found.ranking.kernels, most, [&](const auto& each) {
                                         return Words{each.name,
                                                      brief(each.source),
                                                      fmt::to_string(each.instances),
                                                      seconds(each.cost.cicc_ms),
                                                      seconds(each.cost.ptxas_ms),
                                                      seconds(each.ms)};
                                     }));
    std::erase_if(page.tables, [](const report::Table& table) { return table.rows.empty(); });
    return page;
}

/// `build` gives the HTML page its timeline.
std::string render(const Analysis& found, const AnalyzeOptions& options, const report::Reports& build) {
    constexpr std::size_t rows_to_sort = 200;
    if (options.format == "json") return as_json(found);
    auto page = page_of(found, options.top.value_or(options.format == "html" ? rows_to_sort : 10));
    if (options.format == "text") {
        auto text = report::as_text(page) +
                    (found.advice.empty() ? "\nNo one change would save a twentieth of the time.\n" : "\nAdvice\n");
        for (const auto& each : found.advice)
            text += fmt::format("  Saves about {:.1f} s: {}.\n", each.saves_ms / 1000, report::printable(each.text));
        return text;
    }
    page.tables.push_back(report::first_rows({"Advice", {"Change", "Seconds saved"}, 1}, found.advice,
                                             found.advice.size(), [](const auto& each) {
                                                 return Words{each.text + '.', report::seconds(each.saves_ms)};
                                             }));
    if (found.advice.empty()) page.tables.pop_back();
    return options.format == "html" ? report::as_html(page, build) : report::as_markdown(page);
}

}  // namespace

int analyze_command(const AnalyzeOptions& options) {
    if (!os::host().can_trace) throw UsageError(fmt::format("`cudac analyze` does not work on {}", os::host().name));
    const auto& request = options.build.request;
    if (!options.output.empty()) driver::require_writable({options.output}, request.sources);
    const bool has_traces =
        std::ranges::any_of(request.sources, [](const auto& each) { return each.ends_with(".json"); });
    const bool has_flags = !request.flag_words.empty() || !request.flags.empty() || !request.defines.empty() ||
                           !request.include_dirs.empty() || !request.architectures.empty();
    if (has_flags && (has_traces || request.sources.empty()))
        throw UsageError("compiler flags go with a source, as in `cudac analyze k.cu -O3`");
    auto compiles =
        request.sources.empty() || has_traces ? std::vector<analysis::TracedCompile>() : compiles_of_request(request);

    Console console(options.build.quiet ? Level::error : Level::normal, os::Environment::current());
    auto settings = request.settings;
    if (request.jobs > 0) settings.push_back(fmt::format("jobs={}", request.jobs));
    driver::Session session(
        settings, true,
        {[&](const std::string& notice) { console.say(Level::warning, fmt::format("cudac: {}\n", notice)); },
         [&](const engine::Progress& progress) { console.log_progress(progress); }});
    builder::GpuProbe gpus(session);
    const auto build = request.sources.empty() ? report::last_build(os::working_directory(), session.environment)
                                               : report::RecordedBuild();
    if (request.sources.empty()) compiles = compiles_of_build(build, session);

    Analysis found{analysis::trace_compiles(compiles, session)};
    for (const auto& trace : has_traces ? request.sources : Words()) {
        if (!os::is_file(trace)) throw UsageError("no such trace: " + quoted_text(trace));
        found.sources.push_back(analysis::read_trace(trace, os::working_directory()));
    }
    console.clear_progress();
    if (found.sources.empty()) throw Failure("no source compiled, so there is nothing to analyze");
    std::ranges::sort(found.sources, std::greater(), &analysis::SourceCosts::ms);

    analysis::Setting setting{.cores = session.settings.job_limit(), .shown = from_here};
    for (const auto& gpu : gpus.driver().gpus) setting.gpus.push_back(gpu.capability);
    found.ranking = analysis::rank(found.sources);
    found.advice = analysis::advise(found.sources, found.ranking, setting);
    const auto text = render(found, options, build.reports);
    options.output.empty() ? print_result(text) : os::write_file(options.output, text);
    return 0;
}

}  // namespace cudac::cli
