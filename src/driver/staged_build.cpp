#include "driver/staged_build.hpp"

#include "driver/destinations.hpp"
#include "driver/idle_heads.hpp"
#include "driver/planning.hpp"
#include "launch/plain_launcher.hpp"
#include "os/path.hpp"
#include "snapshot/launcher.hpp"
#include "snapshot/system.hpp"
#include "support/record.hpp"

namespace cudac::driver {
namespace {

using launch::Status;

CallResult::Plan describe_graph(const plan::Graph& graph, const plan::Edges& edges) {
    CallResult::Plan plan{graph.warnings,
                          graph.version.major > 0 ? graph.version.text() : "",
                          graph.find_program(graph.host_compiler),
                          graph.architectures,
                          {}};
    for (std::size_t index = 0; index < graph.stages.size(); ++index) {
        const auto& stage = graph.stages[index];
        plan.stages.push_back(
            {std::string(stage.kind->name), graph.units[stage.unit].source, stage.arch, edges.writers[index]});
    }
    return plan;
}

void require_replaceable(const Invocation& invocation, const plan::Graph& graph) {
    Words destinations;
    for (const auto& deliverable : graph.deliverables) destinations.push_back(deliverable.destination);
    if (const auto file = first_irreplaceable(invocation, destinations))
        throw NeedsFallback(FallbackReason::writes_other_files, quoted_text(*file) + " cannot be replaced by renaming");
}

/// What names the call's files, or only how it is run, does not explain why a source is compiled again.
cache::Wordings wordings_of(const Invocation& invocation, const os::Environment& environment) {
    std::set<std::string> words{invocation.call.nvcc};
    for (const auto& item : invocation.call.all) {
        const bool names_file = item.option == nullptr
                                    ? !item.spelling[0].starts_with('-')
                                    : item.is("output-file") || item.is("options-file") ||
                                          item.is("dependency-output") || item.is("dependency-target-name");
        if (!names_file && !item.has_role(flags::Role::scheduling)) words.insert(join(item.spelling, " "));
    }
    for (const auto& [name, value] : environment.variables) {
        if (cache::shapes_results(name)) words.insert(fmt::format("{}={}", name, value));
    }
    const Words for_nvcc(words.begin(), words.end());
    const std::set given(invocation.user_flags.begin(), invocation.user_flags.end());
    return {invocation.mode == Mode::build ? Words(given.begin(), given.end()) : for_nvcc, for_nvcc};
}

/// A tool names its output by the path in the scratch directory, where nvcc's would have the user's.
std::string with_destinations(std::string_view messages, const plan::Graph& graph, std::size_t stage) {
    std::string text(messages);
    if (text.empty()) return text;
    // The assembler names the compiler's temporary file.
    if (graph.stages[stage].is(plan::kinds::plain_compile))
        text = replace_all(text, plan::in_scratch(plan::temporary_folder), graph.temporary_directory);
    for (const auto& [file, destination, is_depfile] : graph.deliverables) {
        if (has(graph.stages[stage].outputs(), file)) text = replace_all(text, plan::in_scratch(file), destination);
    }
    return text;
}

engine::OutputListener start_printing(MessagePrinter& printer, const plan::Graph& graph) {
    printer.print("", "", graph.warnings);
    return {[&](std::size_t stage, std::string_view out, std::string_view err) {
                printer.print(graph.units[graph.stages[stage].unit].source, with_destinations(out, graph, stage),
                              with_destinations(err, graph, stage));
            },
            printer.wants_unfinished()};
}

engine::Execution run_stages(const Invocation& invocation, Session& session, const plan::Graph& graph,
                             const plan::Edges& edges, launch::Workspace& workspace, CallResult& result) {
    engine::OrderedOutput output(result.were_messages_printed ? start_printing(*invocation.printer, graph)
                                                              : engine::OutputListener());
    launch::Dispatcher dispatcher(graph.folder_aliases.empty() ? session.remote_options() : launch::RemoteOptions(),
                                  session.context);
    const auto launcher = [&](const launch::Site& site, launch::Attempt& attempt) {
        auto resumed = snapshot::make_resumed_run(site, attempt);
        return resumed ? std::move(resumed) : launch::make_plain_run(site, attempt, dispatcher);
    };
    auto all_passes = session.shortcuts.passes();
    if (!graph.modes.empty()) all_passes.push_back(&modes::kernel_modes);
    const auto machine = engine::make_real_machine(session.clock, snapshot::remove_heads_for_memory);
    launch::Site where{session.context, graph, workspace};
    where.working_directory = os::with_stable_names(where.working_directory, graph.folder_aliases);
    engine::GraphContext context{where,
                                 *machine,
                                 launcher,
                                 all_passes,
                                 output,
                                 wordings_of(invocation, session.environment),
                                 session.settings.verify > 0 || !graph.modes.empty()};
    const bool is_nested = session.environment.temporary_directory().starts_with(plan::in_scratch(""));
    auto execution = engine::run_graph(
        context, edges,
        {.allowance = {session.settings.job_limit(), session.jobserver.get(), is_nested, session.listener.on_notice},
         .finish_earlier_sources = invocation.mode == Mode::drop_in,
         .on_progress = session.listener.on_progress,
         .remote_jobs = dispatcher.jobs(),
         .would_send = [&](const plan::Stage& stage, std::uint64_t ms) { return dispatcher.would_send(stage, ms); }});
    add_once(result.warnings, dispatcher.warning());
    return execution;
}

KernelList read_kernels(const plan::Graph& graph, const engine::Execution& execution,
                        const launch::Workspace& workspace) {
    std::vector<ListedCubin> cubins;
    for (std::size_t index = 0; index < graph.stages.size(); ++index) {
        const auto& stage = graph.stages[index];
        if (!stage.is(plan::kinds::resources) || !execution.stages[index].has_succeeded()) continue;
        const auto bytes = os::read_file(workspace.path_of(stage.file(plan::Use::output, plan::Role::resources)));
        cubins.push_back({graph.units[stage.unit].source, stage.arch, record::decode<launch::CubinUse>(bytes).value()});
    }
    return list_kernels(cubins);
}

/// gcc writes a depfile even if the compile then fails, and clang removes the old object.
void leave_as_failed_compiler_would(const plan::Graph& graph, const plan::Stage& failed,
                                    const launch::Workspace& workspace) {
    if (!failed.kind->preprocesses) return;
    const bool is_clang = contains(path::name(os::real_path(graph.find_program(failed.tool))), "clang");
    const auto depfile = failed.file(plan::Use::output, plan::Role::depfile);
    for (const auto& [file, destination, is_depfile] : graph.deliverables) {
        if (is_clang && has(failed.outputs(), file)) os::remove_file(destination);
        if (!is_depfile || !failed.is(plan::kinds::plain_compile) || !os::is_file(workspace.path_of(depfile))) continue;
        graph.stages.back().builtin(graph.stages.back(), graph, workspace.directory());
        os::copy_file(workspace.path_of(file), destination);
    }
}

/// After a failure, nvcc leaves what it had finished before it, and a failed link leaves no output.
/// `build` leaves everything as it was.
std::vector<Report::Output> deliver(Mode mode, const plan::Graph& graph, const engine::Execution& execution,
                                    launch::Workspace& workspace) {
    if (execution.failure && mode == Mode::build) return {};
    if (execution.failure) leave_as_failed_compiler_would(graph, graph.stages[*execution.failure], workspace);
    std::set<std::string> finished;
    for (std::size_t index = 0; index < execution.failure.value_or(graph.stages.size()); ++index) {
        if (!execution.stages[index].has_succeeded()) continue;
        for (auto& file : graph.stages[index].outputs()) finished.insert(std::move(file));
        for (auto& file : graph.stages[index].promises()) finished.insert(std::move(file));
    }
    std::vector<Report::Output> outputs;
    for (const auto& [file, destination, is_depfile] : graph.deliverables) {
        if (finished.contains(file)) {
            os::copy_file(workspace.path_of(file), destination);
            if (!is_depfile) outputs.push_back(describe_output(destination, workspace.describe(file)));
        } else if (const auto& failed = graph.stages[execution.failure.value()];
                   failed.is(plan::kinds::link) && has(failed.outputs(), file)) {
            os::remove_file(destination);
        }
    }
    return outputs;
}

Report::Cache judge_cache(const plan::Graph& graph, const engine::Execution& execution) {
    bool any_cached = false;
    std::optional<std::string> reason;
    for (std::size_t index = 0; index < graph.stages.size(); ++index) {
        const auto& result = execution.stages[index];
        if (graph.stages[index].kind->is_auxiliary || result.status == Status::skipped) continue;
        any_cached = any_cached || result.status == Status::cached;
        if (result.status != Status::cached && !reason) reason = result.reason;
    }
    for (const auto& added : execution.added) {
        if (added.stage.kind->is_auxiliary) continue;
        any_cached = any_cached || added.result.status == Status::cached;
        if (added.result.status == Status::ran && !reason) reason = execution.stages[added.origin].reason;
    }
    return {!reason ? "hit" : any_cached ? "partial" : "miss", reason.value_or("every stage was cached")};
}

void take_results(CallResult& result, const plan::Graph& graph, engine::Execution& execution) {
    result.stages = std::move(execution.stages);
    for (std::size_t index = 0; index < result.stages.size(); ++index) {
        auto& stage = result.stages[index];
        if (index > execution.failure.value_or(index)) stage.exit = {.peak_rss_kb = stage.exit.peak_rss_kb};
        if (graph.stages[index].kind->is_auxiliary) stage.reason.clear();
        for (auto* text : {&stage.exit.out, &stage.exit.err}) *text = with_destinations(*text, graph, index);
    }
    for (auto& [origin, stage, outcome] : execution.added) {
        if (stage.kind->is_auxiliary) continue;
        outcome.exit = {.peak_rss_kb = outcome.exit.peak_rss_kb};
        result.added_stages.emplace_back(
            CallResult::PlannedStage{
                std::string(stage.kind->name), graph.units[stage.unit].source, stage.arch, {origin}},
            outcome);
    }
    if (execution.failure) result.exit_code = result.stages[*execution.failure].exit.code;
}

/// The compiler was given another name for its output than the user's.
void require_same_as_direct(const plan::Graph& graph, const engine::Execution& execution,
                            const launch::Workspace& workspace) {
    const os::MappedFile object(workspace.path_of(graph.deliverables[0].file));
    if (contains(object.bytes(), plan::in_scratch(plan::output_folder)))
        throw NotUnderstood("the object holds its own path");
    if (execution.stages[0].exit.signal != 0)
        throw NeedsFallback(FallbackReason::own_trouble, "the compiler was killed");
}

void add_query_dependencies(engine::MergedDependencies& dependencies, launch::ToolQuery& query) {
    try {
        dependencies.add(query.dependencies(), "");
    } catch (const cache::Uncacheable& reason) {
        dependencies.add({}, reason.what());
    }
}

}  // namespace

CallResult build_in_stages(const Invocation& invocation, Session& session, InvocationCache& cache) {
    launch::ToolQuery query(session.context);
    auto planned = plan_call(invocation, session, query);
    if (auto* refused = std::get_if<CallResult>(&planned)) return std::move(*refused);
    const auto& [graph, wrapper_handles_failure, mode_note] = std::get<PlannedCall>(planned);
    const plan::Edges edges(graph);
    CallResult result{.plan = describe_graph(graph, edges)};
    result.plan.modes = graph.modes;
    result.plan.mode_note = mode_note;
    result.stages.resize(graph.stages.size());
    if (invocation.plan_only) return result;
    require_replaceable(invocation, graph);

    launch::Workspace workspace(session.environment);
    result.were_messages_printed = invocation.printer != nullptr && !wrapper_handles_failure &&
                                   session.settings.verify == 0 && graph.modes.empty() && graph.folder_aliases.empty();
    const IdleHeads idle_heads(graph, session);
    auto execution = run_stages(invocation, session, graph, edges, workspace, result);
    if (execution.failure && wrapper_handles_failure)
        throw NeedsFallback(FallbackReason::wrapper,
                            fmt::format("the wrapper {} may act on a failure", invocation.call.nvcc));
    if (execution.failure && modes::reads_changed_text(graph.stages[*execution.failure]))
        throw NotUnderstood("the source does not compile without some of its kernels");
    // Only for a tool that was traced throughout is it known that it took the stable names for the real ones.
    if (!graph.folder_aliases.empty() && (execution.failure || !execution.dependencies.uncacheable_reason.empty()))
        throw NeedsFallback(FallbackReason::own_trouble,
                            "with stable names for its temporary folders, it fails or cannot be cached");
    if (invocation.is_plain_compile) require_same_as_direct(graph, execution, workspace);
    result.kernels = read_kernels(graph, execution, workspace);
    const bool is_wanted = execution.failure || invocation.is_wanted(result.kernels);
    if (is_wanted) result.outputs = deliver(invocation.mode, graph, execution, workspace);
    for (const auto& each : graph.deliverables) {
        if (each.is_depfile && is_wanted && !execution.failure) result.depfiles.push_back(each.destination);
    }
    if (session.cache.is_on()) result.cache = judge_cache(graph, execution);
    take_results(result, graph, execution);
    if (!session.cache.is_on() || execution.failure || !is_wanted) return result;

    auto& dependencies = execution.dependencies;
    add_query_dependencies(dependencies, query);
    if (!dependencies.uncacheable_reason.empty()) {
        result.cache.reason += "; not all of it can be kept: " + dependencies.uncacheable_reason;
        return result;
    }
    cache.store(result, graph, std::move(dependencies.all), workspace);
    idle_heads.offer(invocation, result);
    return result;
}

}  // namespace cudac::driver
