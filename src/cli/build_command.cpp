#include "builder/build.hpp"
#include "builder/generated.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/direct_flags.hpp"
#include "command/compose.hpp"
#include "diagnostics/colour.hpp"
#include "diagnostics/folding.hpp"
#include "driver/destinations.hpp"
#include "driver/idle_heads.hpp"
#include "os/hasher.hpp"
#include "os/host.hpp"
#include "os/path.hpp"
#include "report/report_file.hpp"
#include "report/views.hpp"

namespace cudac::cli {
namespace {

Level level_of(const Report::Diagnostic& diagnostic, bool build_failed) {
    if (diagnostic.severity == "error" || (build_failed && diagnostic.severity == "info")) return Level::error;
    return diagnostic.severity == "warning" ? Level::warning : Level::normal;
}

void show_diagnostics(Console& console, const builder::Built& built, const BuildOptions& options,
                      const os::Environment& environment) {
    const auto& report = built.report;
    if (report.diagnostics.empty()) return;
    const auto& when = options.colour.empty() ? built.settings.color : options.colour;
    const diagnostics::Palette palette(when.empty() ? "auto" : when, os::terminal_width(os::Stream::err) > 0,
                                       environment);
    const bool shows_all = options.request.show_noise || built.settings.cmodule_compilation_warning;
    Words hints;
    for (const auto& diagnostic : shows_all ? report.diagnostics : diagnostics::folded(report.diagnostics)) {
        const auto level = level_of(diagnostic, report.exit_code != 0);
        console.say(level, palette.paint(diagnostic.text));
        if (!diagnostic.text.ends_with('\n')) console.say(level, "\n");
        if (!diagnostic.hint.empty() && !has(hints, diagnostic.hint)) {
            hints.push_back(diagnostic.hint);
            console.say(level, fmt::format("{}: {}\n", palette.in_colour("note", "hint"), diagnostic.hint));
        }
        if (report.annotated && diagnostic.severity == "error") {
            const auto location = report::location_of(diagnostic, report, report::repository_root(environment));
            console.say(level, report::as_annotation(diagnostic, location));
        }
    }
}

std::string summary_of(const Report& report, const Request& request) {
    const auto count = [&](std::string_view status) {
        return std::count_if(report.stages.begin(), report.stages.end(),
                             [&](const auto& stage) { return stage.status == status; });
    };
    Words notes;
    const bool hides_kind =
        request.kind == Kind::shared && !request.output.empty() && !names_shared_library(request.output);
    if (hides_kind) notes.emplace_back("a shared library, see --kind");
    add_once(notes, join(report.architectures, " "));
    if (report.cache.result == "hit") notes.emplace_back("cached");
    if (report.cache.result == "partial")
        notes.push_back(fmt::format("{} of {} stages cached", count("cached"), report.stages.size()));
    if (report.fallback) notes.push_back("by nvcc whole: " + *report.fallback);
    if (report.suppressed > 0)
        notes.push_back(
            fmt::format("{}{} hidden", report.suppressed, report.suppressed == 1 ? " warning" : " warnings"));
    const auto what = report.outputs.size() > 1 ? fmt::format("{} files", report.outputs.size())
                      : report.outputs.empty()  ? request.output
                                                : report.outputs[0].path;
    const auto time = report.duration_ms < 1000 ? fmt::format("{:.0f} ms", report.duration_ms)
                                                : fmt::format("{:.2f} s", report.duration_ms / 1000);
    return fmt::format("cudac: built {} in {}{}\n", what, time,
                       notes.empty() ? "" : fmt::format(" ({})", join(notes, "; ")));
}

void show_outcome(Console& console, const builder::Built& built, const BuildOptions& options) {
    const auto& report = built.report;
    const auto command = os::command_line_to_paste(report.command) + '\n';
    const bool stage_failed = std::any_of(report.stages.begin(), report.stages.end(),
                                          [](const auto& stage) { return stage.status == "failed"; });
    const auto& settings = built.settings;
    if (options.explain || settings.explain) console.say(Level::error, report::explanation_of(report));
    if (const auto rows = options.verbose    ? report.stages.size()
                          : settings.profile ? settings.profiling_n_ops
                                             : 0;
        rows > 0) {
        if (const auto table = report::slowest_stages({{report}, {}}, rows); !table.rows.empty())
            console.say(Level::normal, report::as_text(table));
    }
    if (stage_failed) {
        console.say(Level::error, fmt::format("cudac: the build failed. It stands for this command:\n{}", command));
    } else if (report.status == "planned") {
        if (options.report != "-") print_result(command);
    } else if (report.status == "ok") {
        console.say(Level::detail, command);
        console.say(options.no_summary ? Level::detail : Level::normal, summary_of(report, options.request));
    }
}

void write_report_beside_output(Console& console, const builder::Built& built) {
    const auto& output = built.output;
    if (output.empty() || driver::names_stream(output) || !os::is_writable_directory(path::parent(output)) ||
        os::is_directory(output))
        return;
    const auto file = output + ".json";
    // A slip on the command line leaves nothing behind, but an old report must not pass for this call's.
    if (built.report.command.empty() && !os::name_exists(file)) return;
    if (os::status(file).stamp.size == 0 || report::holds_report(file)) {
        os::write_file(file, to_json(built.report));
    } else {
        console.say(
            Level::normal,
            fmt::format("cudac: wrote no report, since {} holds something else; use --report FILE or --no-report\n",
                        quoted_text(file)));
    }
}

void write_reports(Console& console, const builder::Built& built, const BuildOptions& options) {
    if (options.report == "-") {
        print_result(to_json(built.report));
    } else if (!options.report.empty()) {
        os::write_file(options.report, to_json(built.report));
    } else if (!options.no_report && !options.request.dry_run) {
        write_report_beside_output(console, built);
    }
    if (!built.settings.report_dir.empty() && !options.request.dry_run)
        report::write_into_directory(built.report, built.settings.report_dir);
}

void check_report_path(const BuildOptions& options) {
    const auto& file = options.report;
    if (file.empty() || file == "-") return;
    if (driver::is_source_or_header(file) || ends_with_any(file, {".o", ".a", ".so"}) ||
        os::is_same_file(file, options.request.output)) {
        throw UsageError(
            fmt::format("--report takes the report's own file, and would overwrite {}", quoted_text(file)));
    }
    driver::require_writable({file}, options.request.sources);
}

}  // namespace

std::string private_output(const Request& request, const std::string& name, bool is_program) {
    const auto environment = os::Environment::current();
    os::Hasher hasher;
    hasher.add(os::working_directory()).add(request.unity ? "unity" : "").add(request.hide_symbols ? "hidden" : "");
    hasher.add(command::kind_names().at(static_cast<std::size_t>(request.kind)));
    for (const auto* list :
         {&request.sources, &request.flags, &request.flag_words, &request.libraries, &request.include_dirs,
          &request.library_dirs, &request.defines, &request.run_paths, &request.architectures, &request.settings}) {
        hasher.add(*list);
    }
    for (const auto& [variable, value] : environment.variables) hasher.add(variable).add(value);
    if (has(request.sources, "-")) hasher.add(fmt::to_string(os::wall_clock_ns()));
    return path::join(builder::lasting_directory(hasher.digest(), environment, is_program), name);
}

builder::Built build_and_show(const BuildOptions& options) {
    check_report_path(options);
    const auto environment = os::Environment::current();
    Console console(options.quiet ? Level::error : options.verbose ? Level::detail : Level::normal, environment);
    auto request = options.request;
    request.count_spills = options.lists_kernels || !options.report.empty();
    request.list_kernels = request.count_spills || !options.no_report;
    auto built = builder::build(
        request,
        {[&](const std::string& notice) { console.say(Level::normal, fmt::format("cudac: {}\n", notice)); },
         [&](const engine::Progress& progress) { console.show_progress(progress); }, options.on_inputs,
         driver::start_making_heads},
        options.only_reads_device_code);
    built.report.annotated = environment.get("GITHUB_ACTIONS") == "true";
    show_diagnostics(console, built, options, environment);
    show_outcome(console, built, options);
    write_reports(console, built, options);
    return built;
}

int build_command(const BuildOptions& options) {
    return options.watch ? watch(options, [](const builder::Built&) {}) : build_and_show(options).report.exit_code;
}

}  // namespace cudac::cli
