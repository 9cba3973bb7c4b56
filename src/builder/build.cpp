#include "builder/build.hpp"

#include "builder/checks.hpp"
#include "builder/compile_commands.hpp"
#include "builder/heuristic.hpp"
#include "builder/outputs.hpp"
#include "diagnostics/messages.hpp"
#include "driver/compile.hpp"
#include "driver/destinations.hpp"
#include "driver/findings.hpp"
#include "flags/architectures.hpp"
#include "os/path.hpp"
#include "plan/planner.hpp"
#include "report/kernels.hpp"
#include "toolkit/gpu.hpp"

namespace cudac::builder {
namespace {

Words settings_of(const Request& request) {
    auto set = request.settings;
    if (request.jobs > 0) set.push_back(fmt::format("jobs={}", request.jobs));
    if (!request.use_cache) set.emplace_back("cache.enabled=false");
    return set;
}

/// Each flag with its value. Those that cudac's own options stand for are spelled as those options.
Words flags_as_written(const Request& request) {
    Words written;
    const auto words = flag_words_of(request, command::find_platform(request.platform));
    for (std::span<const std::string> rest = words; !rest.empty();)
        written.push_back(join(flags::take_flag(rest), " "));
    for (const auto& [option, values] : {std::pair{"-D", &request.defines},
                                         {"-I", &request.include_dirs},
                                         {"-L", &request.library_dirs},
                                         {"--libs ", &request.libraries},
                                         {"--rpath ", &request.run_paths},
                                         {"--arch ", &request.architectures},
                                         {"--set ", &request.settings}}) {
        for (const auto& value : *values) written.push_back(option + without_query(value));
    }
    if (request.kind != Kind::shared)
        written.push_back("--kind " + command::kind_names().at(static_cast<std::size_t>(request.kind)));
    if (request.hide_symbols) written.emplace_back("--hide-symbols");
    if (request.python) written.emplace_back("--python");
    return written;
}

command::Command compose_into(Report& report, const command::Recipe& recipe, const command::Platform& platform) {
    auto command = command::compose(recipe, platform);
    report.command = command.argv();
    report.flags = {flags::spelling(command.groups.nvcc), command.groups.host, {}};
    for (const auto& words : command.groups.linker) report.flags.linker.push_back(join(words, ","));
    report.architectures = flags::named_architectures(command.groups.nvcc);
    return command;
}

/// An output that fails a gate is not written, or make would take it for up to date.
driver::CallResult run_command(
    const command::Command& command, const Request& request, const Preparation& preparation, driver::Session& session,
    const std::function<bool()>& is_confirmed = [] { return true; }) {
    const auto is_wanted = [&](const driver::KernelList& kernels) {
        return is_confirmed() && !report::has_error(check_gates(kernels, request));
    };
    const bool is_checked = !session.settings.report_dir.empty() || request.max_registers || request.fail_on_spill;
    const driver::Invocation invocation{.mode = driver::Mode::build,
                                        .call = flags::make_call(command.nvcc, command.items, session.environment),
                                        .destinations = preparation.destinations,
                                        .user_flags = flags_as_written(request),
                                        .list_resources = request.list_kernels || is_checked,
                                        .count_spills = request.count_spills || is_checked,
                                        .plan_only = request.dry_run,
                                        .only_reads_device_code = preparation.only_reads_device_code,
                                        .is_wanted = is_wanted};
    auto result = driver::compile(invocation, session);
    if (request.dry_run && !plan::plain_names_for(invocation.call.inputs(), session.context.working_directory).empty())
        result.warnings.emplace_back(
            "do not paste this command: nvcc would hand its paths to a shell, as cudac does not");
    if (result.plan.version.empty())
        result.plan.version =
            toolkit::nvcc_version(command.nvcc, launch::ToolQuery(session.context).as_function()).text();
    return result;
}

/// If the host compiler cannot take a source after all, nvcc gets it.
std::optional<driver::CallResult> try_heuristic(const Request& request, const Preparation& preparation,
                                                driver::Session& session, Report& report) {
    if (session.settings.nvcc_cudafe != "heuristic" || !preparation.platform->has_gnu_tools) return std::nullopt;
    const auto& sources = preparation.recipe.inputs;
    const auto proposal = propose_bypass(preparation.recipe, session);
    if (proposal.inputs == sources) return std::nullopt;
    // Finding the headers takes half as long as the compile, so the two go side by side.
    const auto confirmed = std::async([&] { return confirm_bypass(proposal, sources, session); }).share();
    const auto stands = [&] { return confirmed.get().inputs == proposal.inputs; };
    Report attempt = report;
    auto result =
        run_command(compose_into(attempt, proposal, *preparation.platform), request, preparation, session, stands);
    if (confirmed.get().inputs == sources) return std::nullopt;
    if (!stands())
        result =
            run_command(compose_into(attempt, confirmed.get(), *preparation.platform), request, preparation, session);
    if (result.exit_code != 0) return std::nullopt;
    report = attempt;
    return result;
}

std::optional<os::FileLock> make_room(const Request& request, const Preparation& preparation,
                                      const driver::Session& session) {
    const auto directory = path::parent(preparation.destinations[0]);
    if (request.module) os::make_directories(directory);
    auto files = preparation.destinations;
    if (const auto* depfile = flags::find_item(preparation.recipe.flags.nvcc, "dependency-output"))
        files.push_back(depfile->value);
    driver::require_writable(files, request.sources);
    return request.module ? session.wait_for_lock(directory + "/.lock") : std::nullopt;
}

void inspect_result(const Request& request, const Preparation& preparation, driver::Session& session, GpuProbe& gpus,
                    Report& report) {
    if (request.module)
        finish_module(preparation.destinations[0], preparation.name, request.python.has_value(), *preparation.platform);
    if (request.kind == Kind::shared) warn_of_unlinked_libraries(report);
    if (request.python) warn_of_missing_entry_point(report);
    // A hit does not wait for the driver.
    if ((gpus.is_known() || report.cache.result != "hit") && !gpus.driver().gpus.empty() &&
        !session.settings.force_device) {
        if (const auto gpu = toolkit::choose_gpu(session.settings, gpus.driver()).gpu) warn_of_wrong_gpu(report, *gpu);
    }
}

ExitCode build_in(driver::Session& session, const Request& request, Preparation& preparation, Report& report) {
    for (const auto& warning : session.warnings)
        report.diagnostics.push_back(diagnostics::own_message("warning", warning));
    GpuProbe gpus(session);
    prepare(preparation, request, session, gpus, report);
    const auto command = compose_into(report, preparation.recipe, *preparation.platform);
    if (!preparation.toolkit) return ExitCode::ok;

    const auto lock = request.dry_run ? std::nullopt : make_room(request, preparation, session);
    if (!request.compile_commands.empty()) add_compile_commands(request, preparation, command.groups);
    auto result = try_heuristic(request, preparation, session, report);
    if (!result) result = run_command(command, request, preparation, session);

    const auto failure = result->has_invalid_flags ? ExitCode::usage : ExitCode::failed;
    const bool succeeded = result->exit_code == 0;
    const auto gates =
        succeeded && !request.dry_run ? check_gates(result->kernels, request) : std::vector<Report::Diagnostic>();
    driver::add_findings(report, std::move(*result),
                         !request.show_noise && !session.settings.cmodule_compilation_warning, session);
    append(report.diagnostics, gates);
    if (!succeeded || report::has_error(gates)) return failure;
    if (!request.dry_run) inspect_result(request, preparation, session, gpus, report);
    return ExitCode::ok;
}

ExitCode note_error(Report& report, const Error& error) {
    report.diagnostics.push_back(diagnostics::own_message("error", error.what()));
    return error.code();
}

}  // namespace

Built build(const Request& request, const driver::Listener& listener, bool only_reads_device_code) {
    Built built;
    auto& report = built.report;
    std::optional<driver::Session> session;
    Preparation preparation;
    preparation.only_reads_device_code = only_reads_device_code;
    ExitCode code{};
    try {
        session.emplace(settings_of(request), false, listener);
        built.settings = session->settings;
        code = build_in(*session, request, preparation, report);
    } catch (const Error& error) {
        code = note_error(report, error);
    } catch (const std::exception& error) {
        code = note_error(report, Failure(error.what()));
    }
    report.exit_code = static_cast<int>(code);
    if (session) driver::close_report(report, report.exit_code, *session);
    if (request.dry_run && code == ExitCode::ok) report.status = "planned";
    if (!preparation.destinations.empty()) built.output = preparation.destinations[0];
    return built;
}

}  // namespace cudac::builder

cudac::Report cudac::build(const Request& request) { return builder::build(request, {}).report; }
