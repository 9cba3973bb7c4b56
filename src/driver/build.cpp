#include "driver/build.hpp"

#include "driver/checks.hpp"
#include "driver/compile.hpp"
#include "driver/editor.hpp"
#include "driver/findings.hpp"
#include "driver/heuristic.hpp"
#include "driver/outputs.hpp"
#include "driver/whole.hpp"
#include "flags/architectures.hpp"
#include "os/path.hpp"
#include "plan/planner.hpp"
#include "toolkit/gpu.hpp"

namespace cudac::driver {
namespace {

Words settings_of(const Request& request) {
    auto set = request.settings;
    if (request.jobs > 0) set.push_back(fmt::format("jobs={}", request.jobs));
    if (!request.use_cache) set.emplace_back("cache.enabled=false");
    return set;
}

command::Command compose_into(Report& report, const command::Recipe& recipe, const command::Platform& platform) {
    auto command = command::compose(recipe, platform);
    report.command = command.argv;
    report.flags = {flags::spelling(command.groups.nvcc), command.groups.host, {}};
    for (const auto& words : command.groups.linker) report.flags.linker.push_back(join(words, ","));
    report.architectures = flags::named_architectures(command.groups.nvcc);
    return command;
}

Compiled run_command(
    const Words& argv, const Request& request, const Preparation& preparation, Session& session,
    const std::function<bool()>& is_wanted = [] { return true; }) {
    const Task task{.call = flags::read_call(argv[0], {argv.begin() + 1, argv.end()}, session.environment),
                    .destinations = preparation.destinations,
                    .list_resources = request.list_kernels || !session.settings.report_dir.empty() ||
                                      request.max_registers || request.fail_on_spill,
                    .plan_only = request.dry_run,
                    .is_wanted = is_wanted};
    auto compiled = compile(task, session);
    if (compiled.fallback && !request.dry_run && is_wanted()) run_whole_literally(task, session, compiled);
    if (request.dry_run && !plan::stand_ins_for(task.call.inputs(), session.surroundings.working_directory).empty()) {
        compiled.troubles.emplace_back(
            "do not paste this command: nvcc would hand its paths to a shell, as cudac does not");
    }
    if (compiled.version.empty())
        compiled.version = toolkit::nvcc_version(argv[0], execute::Inquirer(session.surroundings).as_function()).text();
    return compiled;
}

/// If the host compiler cannot take a source after all, nvcc gets it.
std::optional<Compiled> try_heuristic(const Request& request, const Preparation& preparation, Session& session,
                                      Report& report) {
    if (session.settings.nvcc_cudafe != "heuristic" || !preparation.platform->has_gnu_tools) return std::nullopt;
    const auto& sources = preparation.recipe.inputs;
    const auto proposal = propose_bypass(preparation.recipe, session);
    if (proposal.inputs == sources) return std::nullopt;
    // Finding the headers takes half as long as the compile, so the two go side by side.
    const auto confirmed =
        std::async(std::launch::async, [&] { return confirm_bypass(proposal, sources, session); }).share();
    const auto stands = [&] { return confirmed.get().inputs == proposal.inputs; };
    Report attempt = report;
    auto compiled =
        run_command(compose_into(attempt, proposal, *preparation.platform).argv, request, preparation, session, stands);
    if (confirmed.get().inputs == sources) return std::nullopt;
    if (!stands())
        compiled = run_command(compose_into(attempt, confirmed.get(), *preparation.platform).argv, request, preparation,
                               session);
    if (compiled.exit_code != 0) return std::nullopt;
    report = attempt;
    return compiled;
}

std::optional<os::FileLock> make_room(const Request& request, const Preparation& preparation, const Session& session) {
    const auto directory = path::parent(preparation.destinations[0]);
    if (request.module) os::make_directories(directory);
    auto files = preparation.destinations;
    if (const auto* depfile = flags::find_item(preparation.recipe.flags.nvcc, "dependency-output"))
        files.push_back(depfile->value);
    require_writable(files, request.sources);
    return request.module ? session.wait_for_lock(directory + "/.lock") : std::nullopt;
}

ExitCode inspect_result(const Request& request, const Preparation& preparation, Session& session, GpuProbe& gpus,
                        Report& report) {
    if (request.module)
        finish_module(preparation.destinations[0], preparation.name, request.python.has_value(), *preparation.platform);
    if (request.kind == Kind::shared) warn_of_unlinked_libraries(report);
    // A hit does not wait for the driver.
    if ((gpus.is_known() || report.cache.result != "hit") && !gpus.driver().gpus.empty() &&
        !session.settings.force_device) {
        if (const auto gpu = toolkit::choose_gpu(session.settings, gpus.driver()).gpu) warn_of_wrong_gpu(report, *gpu);
    }
    return check_gates(report, request) ? ExitCode::ok : ExitCode::failed;
}

ExitCode build_in(Session& session, const Request& request, Preparation& preparation, Report& report) {
    for (const auto& warning : session.settings.warnings())
        report.diagnostics.push_back(own_message("warning", warning));
    GpuProbe gpus(session);
    prepare(preparation, request, session, gpus, report);
    const auto command = compose_into(report, preparation.recipe, *preparation.platform);
    if (!preparation.toolkit) return ExitCode::ok;

    const auto lock = request.dry_run ? std::nullopt : make_room(request, preparation, session);
    if (!request.compile_commands.empty()) add_compile_commands(request, preparation, command.groups);
    auto compiled = try_heuristic(request, preparation, session, report);
    if (!compiled) compiled = run_command(command.argv, request, preparation, session);

    const auto failure =
        compiled->was_refused && !contains(compiled->warnings, "host compiler") ? ExitCode::usage : ExitCode::failed;
    const bool succeeded = compiled->exit_code == 0;
    add_findings(report, std::move(*compiled), !request.show_noise && !session.settings.cmodule_compilation_warning,
                 session);
    if (!succeeded) return failure;
    return request.dry_run ? ExitCode::ok : inspect_result(request, preparation, session, gpus, report);
}

ExitCode note_error(Report& report, const Error& error) {
    report.diagnostics.push_back(own_message("error", error.what()));
    return error.code();
}

}  // namespace

Built build(const Request& request, const Listener& listener) {
    Built built;
    auto& report = built.report;
    std::optional<Session> session;
    Preparation preparation;
    ExitCode code{};
    try {
        session.emplace(settings_of(request), false, listener);
        built.report_directory = session->settings.report_dir;
        built.stages_to_profile = session->settings.profile ? session->settings.profiling_n_ops : 0;
        code = build_in(*session, request, preparation, report);
    } catch (const Error& error) {
        code = note_error(report, error);
    } catch (const std::exception& error) {
        code = note_error(report, Failure(error.what()));
    }
    report.exit_code = static_cast<int>(code);
    if (session) close_report(report, report.exit_code, *session);
    if (request.dry_run && code == ExitCode::ok) report.status = "planned";
    if (!preparation.destinations.empty()) built.output = preparation.destinations[0];
    return built;
}

}  // namespace cudac::driver

cudac::Report cudac::build(const Request& request) { return driver::build(request, {}).report; }
