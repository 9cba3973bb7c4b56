#include "driver/compile.hpp"

#include <array>

#include "driver/call_memory.hpp"
#include "execute/graph.hpp"
#include "execute/surprises.hpp"
#include "os/path.hpp"
#include "plan/planner.hpp"

namespace cudac::driver {
namespace {

using execute::Status;

plan::Options plan_options(const Task& task, const Session& session) {
    const auto& directory = session.surroundings.working_directory;
    const auto& base_dir = session.settings.cache_base_dir;
    const auto inputs = task.call.inputs();
    return {.files = {inputs, task.is_literal() ? plan::stand_ins_for(inputs, directory) : std::vector<plan::StandIn>(),
                      task.destinations},
            .working_directory = directory,
            .base_dir = base_dir.empty() ? "" : os::real_path(base_dir),
            .complete_depfiles = task.is_literal(),
            .split_host = session.cache.is_on() || session.settings.jobs > 1,
            .use_checkpoints = session.cache.is_on(),
            .list_resources = task.list_resources};
}

void require_plain_destinations(const Task& task, const plan::Plan& plan) {
    Words destinations;
    for (const auto& deliverable : plan.deliverables) destinations.push_back(deliverable.destination);
    if (const auto file = task.first_irreplaceable(destinations))
        throw plan::NeedsRealOutputName(fmt::format("{} cannot be replaced by renaming", quoted_text(*file)));
}

Compiled describe_plan(const plan::Plan& plan) {
    const auto search_path = plan.variables.contains("PATH") ? plan.variables.at("PATH") : "";
    Compiled compiled{.warnings = plan.warnings,
                      .version = plan.version.major > 0 ? plan.version.text() : "",
                      .host_compiler = os::find_program(plan.host_compiler, search_path),
                      .architectures = plan.architectures};
    const execute::Graph graph(plan);
    for (std::size_t index = 0; index < plan.stages.size(); ++index) {
        const auto& stage = plan.stages[index];
        compiled.stages.push_back({{.kind = std::string(plan::name_of(stage.kind)),
                                    .source = plan.units[stage.unit].source,
                                    .arch = stage.arch,
                                    .status = "skipped",
                                    .after = graph.writers[index]},
                                   {}});
    }
    return compiled;
}

void add_results(Compiled& compiled, execute::Execution& execution) {
    constexpr std::array status_names{"skipped", "ran", "cached", "failed"};
    for (std::size_t index = 0; index < execution.stages.size(); ++index) {
        auto& result = execution.stages[index];
        auto& [stage, exit] = compiled.stages[index];
        stage.status = status_names.at(static_cast<std::size_t>(result.status));
        stage.start_ms = result.start_ms;
        stage.duration_ms = result.duration_ms;
        stage.peak_rss_kb = result.exit.peak_rss_kb;
        stage.where = result.is_remote ? "remote" : "local";
        stage.reason = result.reason;
        stage.saved_ms = static_cast<double>(result.saved_ms);
        if (index <= execution.failure.value_or(index)) exit = std::move(result.exit);
    }
    if (execution.failure) compiled.exit_code = compiled.stages[*execution.failure].exit.code;
}

Report::Cache judge_cache(const plan::Plan& plan, const execute::Execution& execution) {
    bool any_cached = false;
    std::optional<std::string> reason;
    for (std::size_t index = 0; index < plan.stages.size(); ++index) {
        const auto& result = execution.stages[index];
        if (plan::is_auxiliary(plan.stages[index].kind) || result.status == Status::skipped) continue;
        any_cached = any_cached || result.status == Status::cached;
        if (result.status != Status::cached && !reason) reason = result.reason;
    }
    return {!reason ? "hit" : any_cached ? "partial" : "miss", reason.value_or("every stage was cached")};
}

/// nvcc leaves what it had finished before a failure, and a failed link no output; `build` leaves everything as it was.
void publish(const Task& task, const plan::Plan& plan, const execute::Execution& execution,
             execute::Workspace& workspace, Compiled& compiled) {
    Words finished;
    for (std::size_t index = 0; index < execution.failure.value_or(0) && !task.is_literal(); ++index) {
        if (execution.stages[index].status != Status::skipped) append(finished, plan.stages[index].outputs);
    }
    for (const auto& [file, destination, is_depfile] : plan.deliverables) {
        if (execution.failure && !has(finished, file)) {
            const auto& failed = plan.stages[*execution.failure];
            if (!task.is_literal() && failed.kind == plan::StageKind::link && has(failed.outputs, file))
                os::remove_file(destination);
            continue;
        }
        os::copy_file(workspace.path_of(file), destination);
        if (!is_depfile) compiled.outputs.push_back(describe_output(destination, workspace.describe(file)));
    }
}

/// Returns why it could not, if it could not.
std::string remember_call(CallMemory& memory, const Compiled& compiled, const plan::Plan& plan,
                          execute::Execution& execution, execute::Inquirer& inquirer, execute::Workspace& workspace) {
    if (!execution.doubt.empty()) return execution.doubt;
    cache::Result result{.facts = std::move(execution.facts)};
    try {
        if (!result.facts.merge(inquirer.facts())) return "a tool changed during the build";
    } catch (const cache::Uncacheable& doubt) {
        return doubt.what();
    }
    Words files;
    for (const auto& deliverable : plan.deliverables) {
        result.files.push_back(workspace.describe(deliverable.file));
        files.push_back(workspace.path_of(deliverable.file));
    }
    memory.remember(compiled, plan, std::move(result), files);
    return "";
}

os::Exit list_stages(const flags::Call& call, const plan::CallFiles& files, const os::Environment& environment,
                     execute::Inquirer& inquirer) {
    const auto* architecture = flags::find_item(call.all, "gpu-architecture");
    const bool asks_gpu = architecture != nullptr && architecture->value == "native";
    // --threads in an options file or a variable cannot be left out, and before 12.9 it breaks --dryrun.
    const auto count_threads = [](const flags::Items& items) {
        return std::count_if(items.begin(), items.end(), [](const auto& item) { return item.is("threads"); });
    };
    execute::Variables variables;
    if (count_threads(call.all) > count_threads(call.given))
        variables["NVCC_APPEND_FLAGS"] = environment.get("NVCC_APPEND_FLAGS") + " --threads 1";
    auto list = inquirer.ask(plan::listing_command(call, files), real_inputs(call), !asks_gpu, variables);
    if (const auto at = list.err.find("option 'threads'"); !variables.empty() && at != std::string::npos) {
        const auto start = list.err.rfind('\n', at) + 1;
        list.err.erase(start, list.err.find('\n', at) + 1 - start);
    }
    if (!list.ok() && !contains(list.err, "nvcc fatal")) throw NotUnderstood("nvcc --dryrun fails");
    return list;
}

Compiled run_graph(const Task& task, Session& session, CallMemory& memory) {
    if (const auto obstacle = os::SharedDirectory::obstacle(); !obstacle.empty()) throw NotUnderstood(obstacle);
    const auto options = plan_options(task, session);
    execute::Inquirer inquirer(session.surroundings);
    const auto list = list_stages(task.call, options.files, session.environment, inquirer);
    if (!list.ok())
        return {.exit_code = list.code, .was_refused = true, .warnings = plan::without_stages(list.out + list.err)};

    const auto plan = plan::make_plan(plan::read_listing(list.err, inquirer.as_function()), task.call, options);
    auto compiled = describe_plan(plan);
    if (task.plan_only) return compiled;
    require_plain_destinations(task, plan);

    execute::Workspace workspace(session.environment);
    execute::Dispatcher dispatcher(session.remote_options(), session.surroundings);
    execute::Workshop workshop{
        plan, session.surroundings, workspace, dispatcher, {plan, session.environment, options.working_directory}};
    const execute::Limits limits{static_cast<unsigned>(session.settings.jobs), session.jobserver.get(),
                                 !task.is_literal(), session.listener.on_progress};
    auto execution = execute::run_plan(workshop, limits, session.clock);
    execute::refuse_surprises(workshop, execution);

    if (!task.is_wanted()) return compiled;
    publish(task, plan, execution, workspace, compiled);
    add_results(compiled, execution);
    add_once(compiled.troubles, dispatcher.warning());
    if (!session.cache.is_on()) return compiled;
    compiled.cache = judge_cache(plan, execution);
    const auto doubt = execution.failure ? "" : remember_call(memory, compiled, plan, execution, inquirer, workspace);
    if (!doubt.empty()) compiled.cache.reason += "; not all of it can be kept: " + doubt;
    return compiled;
}

Compiled recall_or_run(const Task& task, Session& session) {
    CallMemory memory(task, session);
    if (task.plan_only || !session.cache.is_on()) return run_graph(task, session, memory);
    if (auto recalled = memory.recall()) return *recalled;
    const auto lock = session.wait_for_lock(memory.lock_path());
    if (auto recalled = memory.recall()) return *recalled;
    return run_graph(task, session, memory);
}

}  // namespace

Compiled compile(const Task& task, Session& session) {
    Compiled compiled;
    compiled.fallback = flags::pass_through_reason(task.call);
    auto counter = "passed through: " + compiled.fallback.value_or("not understood");
    try {
        if (!compiled.fallback) compiled = recall_or_run(task, session);
    } catch (const plan::NeedsRealOutputName& doubt) {
        compiled = {.fallback = doubt.what(), .needs_real_output_name = true};
        counter = "passed through: writes other files";
    } catch (const NotUnderstood& doubt) {
        compiled = {.fallback = doubt.what()};
    }
    auto& store = session.cache.store();
    if (compiled.cache.result == "off")
        compiled.cache.reason = compiled.fallback       ? "the call went to nvcc whole"
                                : session.cache.is_on() ? "nothing was built"
                                                        : "the cache is off";
    if (!compiled.fallback) counter = compiled.exit_code != 0 ? "failed" : compiled.cache.result;
    if (!task.plan_only) store.count(counter);
    if (const auto fault = store.fault(); !fault.empty()) compiled.cache.reason += "; " + fault;
    if (const auto* shared = session.cache.shared()) add_once(compiled.troubles, shared->warning());
    return compiled;
}

}  // namespace cudac::driver
