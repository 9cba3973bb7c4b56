// cudac sweep: builds a source for every combination of some macros, and compares the kernels or the run times.
// Each variant is a `cudac build` of its own, so they share cores, memory, heads and the cache as any builds do.
#include <fmt/format.h>
#include <charconv>
#include <cmath>

#include "cli/console.hpp"
#include "cli/device_code.hpp"
#include "cli/direct_flags.hpp"
#include "diagnostics/names.hpp"
#include "engine/side_by_side.hpp"
#include "os/build_origin.hpp"
#include "os/path.hpp"
#include "os/scratch.hpp"
#include "os/signals.hpp"
#include "report/report_file.hpp"
#include "report/views.hpp"

namespace cudac::cli {
namespace {

struct Variant {
    Words macros;  ///< NAME=VALUE, in the order of the --vary options.
    std::string file = {};
    std::string failure = {};  ///< Empty if all went well.
    FoundKernels kernels = {};
    std::optional<double> score = {};  ///< The median of its runs.
};

std::string name_in(const std::string& macro) { return macro.substr(0, macro.find('=')); }

std::string value_in(const std::string& macro) { return macro.substr(macro.find('=') + 1); }

std::vector<Variant> combinations_of(const Words& variations) {
    constexpr std::size_t most_variants = 4096;
    if (variations.empty()) throw UsageError("sweep needs a macro to vary, as in --vary TILE=16,32");
    std::vector<Variant> variants(1);
    Words names;
    for (const auto& variation : variations) {
        const auto name = name_in(variation);
        Words values;
        for (const auto& value : split(value_in(variation), ",")) add_once(values, std::string(trim(value)));
        if (name == variation || name.empty() || is_digit(name[0]) || !std::ranges::all_of(name, is_word_character) ||
            values.empty())
            throw UsageError(fmt::format("--vary takes NAME=V1,V2..., and not {}", quoted_text(variation)));
        if (has(names, name)) throw UsageError(fmt::format("--vary names {} twice; give all its values at once", name));
        if (variants.size() * values.size() > most_variants)
            throw UsageError(fmt::format("more variants than the limit of {}", most_variants));
        names.push_back(name);
        for (const auto& earlier : std::exchange(variants, {})) {
            for (const auto& value : values)
                variants.emplace_back(earlier).macros.push_back(fmt::format("{}={}", name, value));
        }
    }
    return variants;
}

Words build_command_for(const Variant& variant, const SweepOptions& options) {
    const auto& request = options.inspect.build.request;
    Words command{os::own_executable(), "build",  "--quiet",
                  "--report",           "-",      "-o",
                  variant.file,         "--kind", options.run ? "executable" : "fatbin"};
    auto defines = request.defines;
    std::erase_if(defines, [&](const auto& given) {
        return std::ranges::any_of(variant.macros, [&](const auto& own) { return name_in(own) == name_in(given); });
    });
    append(defines, variant.macros);
    for (const auto& [option, values] : {std::pair{"--flags", &request.flags},
                                         {"-I", &request.include_dirs},
                                         {"-D", &std::as_const(defines)},
                                         {"--arch", &request.architectures},
                                         {"--set", &request.settings},
                                         {"--libs", &request.libraries},
                                         {"-L", &request.library_dirs}}) {
        for (const auto& value : *values) append(command, {option, value});
    }
    if (!request.use_cache) command.emplace_back("--no-cache");
    append(command, without_steps(request.flag_words));
    command.emplace_back("--");
    append(command, request.sources);
    return command;
}

/// A fault in the options is the same for every variant, so it ends the sweep.
void take_build(Variant& variant, const os::Exit& exit) {
    const auto report = exit.out.empty() ? Report() : report::read_report(exit.out);
    const auto error = std::ranges::find(report.diagnostics, "error", &Report::Diagnostic::severity);
    const auto message =
        error == report.diagnostics.end() ? replace_all(trim(exit.err), "cudac: error: ", "") : error->message;
    if (exit.code > static_cast<int>(ExitCode::failed) && exit.signal == 0)
        throw Error(static_cast<ExitCode>(exit.code), message);
    if (exit.ok())
        variant.kernels = read_device_code(join(variant.macros, " "), variant.file, ImageKind::cubin, report).kernels;
    else if (error != report.diagnostics.end() && error->line > 0)
        variant.failure = fmt::format("{}: {}", report::place_of(*error), message);
    else
        variant.failure = message.empty() ? fmt::format("its build exited with {}", exit.code) : message;
}

/// The first number after the text's last place in the output.
std::optional<double> metric_in(const std::string& output, const std::string& text) {
    const auto at = output.rfind(text);
    const auto start = at == std::string::npos ? at : output.find_first_not_of(" \t:=", at + text.size());
    double value = 0;
    if (start == std::string::npos) return std::nullopt;
    const auto [end, error] = std::from_chars(&output[start], output.data() + output.size(), value);
    // 1,200 may be a thousand times 1,2.
    const bool is_ambiguous = end[0] == ',' && is_digit(end[1]);
    return error != std::errc() || !std::isfinite(value) || is_ambiguous ? std::nullopt : std::optional(value);
}

void time_variant(Variant& variant, const SweepOptions& options, const os::Environment& environment) {
    os::Launch launch{{variant.file}, environment};
    append(launch.argv, options.arguments);
    std::vector<double> scores;
    while (scores.size() < options.repeat) {
        const Stopwatch clock;
        const auto exit = os::run(launch);
        const auto score = options.metric.empty() ? clock.elapsed_ms() : metric_in(exit.err + exit.out, options.metric);
        if (!exit.ok()) {
            const auto lines = split(exit.out + '\n' + exit.err, "\n");
            variant.failure = exit.signal != 0 ? "its program was ended by " + os::signal_name(exit.signal)
                                               : fmt::format("its program exited with {}", exit.code);
            if (!lines.empty()) variant.failure += ": " + lines.back();
        } else if (!score) {
            variant.failure =
                "its program printed no plain number, such as 1200.5, after " + quoted_text(options.metric);
        }
        if (!variant.failure.empty()) return;
        scores.push_back(*score);
    }
    std::ranges::sort(scores);
    variant.score = (scores[scores.size() / 2] + scores[(scores.size() - 1) / 2]) / 2;
}

std::string sweep_json(const std::vector<Variant>& variants, const SweepOptions& options) {
    auto json = report::Json::array();
    for (const auto& variant : variants) {
        auto& object = json.emplace_back();
        for (const auto& macro : variant.macros) object["macros"][name_in(macro)] = value_in(macro);
        object["status"] = variant.failure.empty() ? "ok" : "failed";
        object["kernels"] = report::Json::array();
        for (const auto& kernel : variant.kernels)
            object["kernels"].push_back(describe_resources(kernel, options.inspect));
        if (!variant.failure.empty()) object["error"] = variant.failure;
        if (!variant.score) continue;
        object["rank"] = json.size();
        object[options.metric.empty() ? "run_ms" : "metric"] = *variant.score;
    }
    return report::to_text(json);
}

std::string sweep_text(const std::vector<Variant>& variants, const SweepOptions& options) {
    report::Table table;
    for (const auto& macro : variants[0].macros) table.headings.push_back(name_in(macro));
    table.first_number = table.headings.size() + 2;
    append(table.headings, resource_headings());
    if (options.run) append(table.headings, {options.metric.empty() ? "Run ms" : options.metric, "Rank"});
    std::string failures;
    for (const auto& variant : variants) {
        std::vector<Words> rows;
        for (const auto& kernel : variant.kernels) {
            rows.push_back(resource_cells(describe_resources(kernel, options.inspect)));
            rows.back()[0] = diagnostics::short_name(kernel.figures.name);
        }
        if (rows.empty()) rows.push_back({variant.failure.empty() ? "no kernel" : "failed"});
        for (auto& row : rows) {
            row.resize(resource_headings().size());
            for (std::size_t i = variant.macros.size(); i > 0; --i)
                row.insert(row.begin(), value_in(variant.macros[i - 1]));
            if (options.run)
                append(row, variant.score ? Words{fmt::format("{:.4g}", *variant.score),
                                                  fmt::to_string(&variant - variants.data() + 1)}
                                          : Words{"failed", ""});
        }
        append(table.rows, rows);
        if (!variant.failure.empty())
            failures +=
                report::printable(fmt::format("{} failed: {}", join(variant.macros, " "), variant.failure)) + '\n';
    }
    return report::as_text(table) + (failures.empty() ? "" : '\n' + failures);
}

void check_sweep_options(const SweepOptions& options) {
    const auto& request = options.inspect.build.request;
    if (request.sources.empty() || (request.sources.size() > 1 && !options.run))
        throw UsageError("sweep takes one source, or with --run all those of a program");
    if (has(request.sources, "-")) throw UsageError("sweep takes a file, and not standard input");
    if (!options.run && (!options.metric.empty() || !options.arguments.empty()))
        throw UsageError("--metric and the program's arguments go with --run");
}

}  // namespace

int sweep_command(const SweepOptions& options) {
    check_sweep_options(options);
    const auto& build = options.inspect.build;
    auto variants = combinations_of(options.variations);
    auto environment = os::Environment::current();
    const auto jobs = build.request.jobs > 0
                          ? build.request.jobs
                          : driver::load_settings(build.request.settings, environment, false).job_limit();
    os::start_build(environment);
    Console console(build.quiet ? Level::error : Level::normal, environment);

    // That place allows programs, which TMPDIR may not.
    const os::TemporaryDirectory scratch(path::parent(private_output(build.request, "variant", options.run)));
    std::vector<engine::LabelledLaunch> launches;
    for (auto& variant : variants) {
        variant.file = os::program_file(path::join(scratch.path(), fmt::format("variant{}", launches.size() + 1)));
        launches.push_back({join(variant.macros, " "), {build_command_for(variant, options), environment}});
    }
    engine::run_side_by_side(
        launches, jobs, [&](const engine::Progress& progress) { console.log_progress(progress); },
        [&](std::size_t index, const os::Exit& exit) { take_build(variants[index], exit); });

    for (std::size_t index = 0; options.run && index < variants.size(); ++index) {
        console.log_progress({index, variants.size(), {"running " + launches[index].label}});
        if (variants[index].failure.empty())
            time_variant(variants[index], options, launch::environment_for_children(os::Environment::current()));
    }
    if (options.run)
        std::ranges::stable_sort(variants, {}, [](const Variant& each) {
            return each.score.value_or(std::numeric_limits<double>::infinity());
        });

    bool has_match = options.inspect.kernel.empty();
    for (auto& variant : variants) {
        variant.kernels = inspect::matching(variant.kernels, options.inspect.kernel);
        has_match = has_match || !variant.kernels.empty();
    }
    console.clear_progress();
    if (!has_match)
        console.say(Level::warning,
                    fmt::format("cudac: warning: no kernel matches {}\n", quoted_text(options.inspect.kernel)));
    print_result(options.inspect.json ? sweep_json(variants, options) : sweep_text(variants, options));
    return static_cast<int>(std::ranges::any_of(variants, [](const Variant& each) { return each.failure.empty(); })
                                ? ExitCode::ok
                                : ExitCode::failed);
}

}  // namespace cudac::cli
