#include "launch/process_run.hpp"

#include "launch/own_trouble.hpp"
#include "os/linux/trace_record.hpp"
#include "os/path.hpp"
#include "os/signals.hpp"
#include "support/elf.hpp"
#include "support/stopwatch.hpp"

namespace cudac::launch {
namespace {

bool has_line_tables(const std::string& file) {
    const os::MappedFile image(file);
    return std::ranges::any_of(elf::sections(image.bytes()),
                               [](const auto& each) { return each.name.ends_with("debug_line"); });
}

/// Although no flag asks for that: a script can run `pwd`, and inline assembly can make line tables.
bool may_hold_working_directory(const Site& site, const plan::Stage& stage, const os::Trace& trace) {
    if (site.graph.is_relocated || stage.kind->joins_units) return false;
    if (!trace.read_by_scripts.empty() && !site.graph.has_sharing_settings) return true;
    return std::ranges::any_of(stage.arguments, [&](const plan::Argument& each) {
        return each.use == plan::Use::output && !each.is_by_product &&
               (each.role == plan::Role::object || each.role == plan::Role::cubin) &&
               has_line_tables(site.workspace.path_of(each.value));
    });
}

/// Under cache.relocate, line tables give no size or date for a checkout's files, which debuggers take as unknown.
bool hides_dates(const Site& site, const plan::Stage& stage) {
    return site.graph.is_relocated && stage.kind->records_file_dates;
}

}  // namespace

os::Launch ProcessRun::plain_launch() const {
    auto launch = workspace.launch_of(attempt.command.argv(), attempt.variables);
    if (hides_dates(site, stage)) launch.environment.variables[os::hidden_dates_variable] = "1";
    return launch;
}

Draft ProcessRun::run_tool(os::Launch launch, const Monitor& monitor) {
    tool_.emplace(workspace, std::move(launch), site.cache.is_on() || site.on_inputs);
    os::Process process(tool_->launch());
    // In a new cache a large tool's digest takes long to work out, so that is done while the tool runs.
    if (site.cache.is_on() && !stage.kind->tool.empty())
        site.cache.tracker().digest_now(os::find_program(stage.tool, site.situation.search_path));
    // Frequent polling costs a few percent of a core, so the interval grows from 8 ms to 40 ms as the tool runs.
    const Stopwatch clock;
    // Measuring the tool's memory is the dearest part of it.
    constexpr double measuring_interval_ms = 30;
    double measured_at_ms = 0;
    while (process.pump(std::clamp(static_cast<int>(clock.elapsed_ms() / 50), 8, 40))) {
        if (os::pending_signal() != 0) return {Ending::stopped};
        Pulse pulse;
        if (clock.elapsed_ms() - measured_at_ms >= measuring_interval_ms) {
            pulse.memory_kb = process.memory_kb();
            measured_at_ms = clock.elapsed_ms();
        }
        watch(process, pulse);
        pulse.messages = process.err_so_far();
        if (!monitor.goes_on(pulse)) return {Ending::stopped};
    }
    auto exit = process.wait();
    return {.result = {exit.ok() ? Status::ran : Status::failed, std::move(exit)}};
}

void ProcessRun::settle(Draft& draft) {
    if (!tool_) return;
    if (site.on_inputs) site.on_inputs(tool_->inputs());
    for (const auto& [path, stamp] : tool_->trace().read) {
        if (os::names_standard_input(path)) throw NeedsFallback(FallbackReason::reads_stream, "a tool reads " + path);
        if (hides_dates(site, stage) && !path::is_absolute(path))
            throw NeedsFallback(FallbackReason::own_trouble,
                                fmt::format("{} may need the size of {}", stage.kind->name, path));
    }
    if (stage.is(plan::kinds::ptxas) && !draft.result.exit.err.empty() &&
        path::is_within(stage.file(plan::Use::input, plan::Role::ptx), plan::output_folder))
        throw NeedsFallback(FallbackReason::own_trouble,
                            "ptxas has a message about the output, which it would name otherwise");
    const auto trouble = find_own_trouble(stage, draft.result, tool_->trace(), workspace);
    if (!trouble.empty()) throw NeedsFallback(FallbackReason::own_trouble, trouble);
    if (!site.cache.is_on() || draft.result.status == Status::failed) return;

    if (site.graph.units[stage.unit].is_movable && may_hold_working_directory(site, stage, tool_->trace()))
        draft.dependencies.circumstances[cache::Circumstance::working_directory] =
            os::digest_of(cache::recorded_directory(site.working_directory, site.environment));
    const auto may_write = [&](const std::string& file) {
        return has(stage.outputs(), file) || has(stage.by_products(), file) || site.graph.strays.contains(file);
    };
    // With -dlto, nvlink does ptxas's work.
    const cache::Sensitivity sensitivity{
        .preprocesses = stage.kind->preprocesses,
        .to_file_dates =
            stage.kind->records_file_dates || (stage.is(plan::kinds::device_link) && stage.traits.link_time_code)};
    if (!draft.dependencies.merge(tool_->dependencies(site.cache.tracker(), may_write, sensitivity)))
        throw cache::Uncacheable("a tool changed during the build");
}

}  // namespace cudac::launch
