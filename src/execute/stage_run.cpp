#include "execute/stage_run.hpp"

#include "execute/own_trouble.hpp"
#include "os/signals.hpp"
#include "support/log.hpp"
#include "support/record.hpp"

namespace cudac::execute {

StageRun::StageRun(GraphContext& shared, const plan::Stage& planned, JobControl& job, AttemptNotes& earlier)
    : context(shared),
      stage(planned),
      control(job),
      notes(earlier),
      command(planned),
      variables(shared.graph.variables),
      outputs_(planned.outputs()),
      shortcuts_(planned.shortcuts) {
    // Files of an earlier attempt must not pass for this one's.
    context.workspace.remove(outputs_);
    context.workspace.remove(stage.by_products());
    for (const auto make_hook : context.hooks) {
        if (auto hook = make_hook(*this)) hooks_.push_back(std::move(hook));
    }
}

void StageRun::note_miss(std::string_view name, std::string reason) {
    if (plan::MissedShortcut miss{std::string(name), std::move(reason)}; !has(notes.missed, miss))
        notes.missed.push_back(std::move(miss));
}

Outcome StageRun::attempt(StageResult& result) {
    const auto start_ms = context.clock.elapsed_ms();
    try {
        result = produce();
    } catch (const NotSent&) {
        result = {};
        return Outcome::run_again_here;
    }
    result.start_ms = start_ms;
    result.duration_ms = context.clock.elapsed_ms() - start_ms;
    notes.spent_ms += result.duration_ms;
    if (result.reason.empty() && result.status != Status::cached) result.reason = change_;
    if (result.status == Status::ran && skipped_ms > 0)
        result.saved_ms = static_cast<std::uint64_t>(result.duration_ms) + skipped_ms;
    if (retry_) return *retry_;
    if (result.status == Status::skipped)
        return verdict() == Verdict::refuted ? Outcome::run_again : Outcome::cancelled;
    if (result.status == Status::failed) {
        if (was_killed_for_memory(result.exit)) return Outcome::run_again_alone;
        require_no_own_trouble(result);
        return Outcome::failed;
    }
    for (const auto& hook : hooks_) hook->check(result);
    require_outputs();
    // Announce the outputs before releasing the core, so that the stages that read them can compete for it.
    const bool holds = verdict() == Verdict::holds;
    if (holds) control.announce(outputs_);
    control.release_core();
    if (!holds) {
        while (verdict() == Verdict::undecided && !control.stop_token().stop_requested()) control.wait_for_files();
        if (const auto final = verdict(); final != Verdict::holds) {
            result = {};
            return final == Verdict::refuted ? Outcome::run_again : Outcome::cancelled;
        }
        control.announce(outputs_);
    }
    require_no_own_trouble(result);
    record(result);
    return Outcome::succeeded;
}

StageResult StageRun::produce() {
    if (stage.builtin) {
        stage.builtin(stage, context.workspace.directory());
        return {Status::ran};
    }
    if (context.cache.is_on() && stage.kind->is_cached) {
        os::Hasher inputs;
        for (const auto& argument : stage.arguments) {
            if (argument.use == plan::Use::input && !argument.is_optional)
                inputs.add(context.workspace.describe(argument.value).digest);
        }
        action_ = action_for(inputs.digest());
        if (auto cached = find(*action_, context.workspace, outputs_)) return *cached;
    }
    for (const auto& hook : hooks_) {
        if (auto result = hook->prepare()) return *result;
    }
    return control.is_remote() ? run_elsewhere() : run_here();
}

cache::Action StageRun::action_for(const Digest& inputs) const {
    return {cache::Level::stage,
            fmt::format("{} {} {}", stage.kind->name, context.graph.units[stage.unit].source, stage.arch),
            os::Hasher().add(context.commands.of(stage)).add(inputs).digest(), context.situation};
}

std::optional<StageResult> StageRun::find(const cache::Action& action, Workspace& workspace, const Words& files) {
    const auto destinations = [&](const cache::Result& cached) -> std::optional<Words> {
        const auto accepts = [&](const auto& hook) { return hook->accepts(cached); };
        const bool fits = holds_stages(cached, 1) && cached.files.size() == files.size();
        if (!fits || (files == outputs_ && !std::all_of(hooks_.begin(), hooks_.end(), accepts))) return std::nullopt;
        return workspace.paths_of(files);
    };
    auto lookup = context.cache.find(action, destinations);
    if (lookup.race) races_.push_back(lookup.race);
    if (change_.empty()) change_ = lookup.change;
    if (!lookup.result) {
        // `ar` would add to a file that a failed lookup had left.
        workspace.remove(files);
        return std::nullopt;
    }
    workspace.note_restored(files, lookup.result->files);
    dependencies = std::move(lookup.result->dependencies);
    auto result = take_stage(*lookup.result, 0);
    provenance = record::decode<Provenance>(result.provenance).value_or(Provenance());
    provenance.keys.push_back(context.cache.key_of(action));
    return result;
}

void StageRun::put(const cache::Action& action, const StageResult& result, const Words& files) {
    cache::Result stored{.dependencies = dependencies};
    add_stage(stored, result);
    for (const auto& file : files) stored.files.push_back(context.workspace.describe(file));
    context.cache.put(action, std::move(stored), context.workspace.paths_of(files));
    provenance.keys.push_back(context.cache.key_of(action));
}

StageResult StageRun::run_here() {
    auto launch = context.workspace.launch_of(command.argv(), variables);
    for (const auto& hook : hooks_) hook->before_launch(launch);
    tool_.emplace(context.workspace, std::move(launch), context.cache.is_on() || context.on_inputs);
    os::Process process(tool_->launch());
    // In a new cache a large tool's digest takes long to work out, so that is done while the tool runs.
    if (context.cache.is_on() && !stage.kind->tool.empty())
        context.cache.tracker().digest_now(os::find_program(stage.tool, context.situation.search_path));
    // Frequent polling costs a few percent of a core, so the interval grows from 8 ms to 40 ms as the tool runs.
    const Stopwatch clock;
    // Measuring the tool's memory is the dearest part of it.
    constexpr double measuring_interval_ms = 30;
    double measured_at_ms = 0;
    std::size_t printed = 0;
    while (process.pump(std::clamp(static_cast<int>(clock.elapsed_ms() / 50), 8, 40))) {
        if (control.stop_token().stop_requested() || os::pending_signal() != 0) return {};
        if (clock.elapsed_ms() - measured_at_ms >= measuring_interval_ms) {
            auto used_kb = process.memory_kb();
            for (const auto& hook : hooks_) used_kb += hook->measure_further_memory_kb();
            control.memory().used_kb = used_kb;
            measured_at_ms = clock.elapsed_ms();
        }
        if (retry_ = reason_to_start_over(); retry_) return {};
        for (const auto& hook : hooks_) {
            auto result = hook->poll(process);
            if (!result) continue;
            tool_.reset();
            return *result;
        }
        const auto so_far = verdict();
        if (so_far == Verdict::refuted) return {};
        if (so_far != Verdict::holds) continue;
        // A tool whose output others are reading cannot start over, so where it may have to, they wait for its end.
        if (!early_outputs_.empty() && !control.memory().is_tight) {
            control.memory().can_yield = false;
            control.announce(std::exchange(early_outputs_, {}));
        }
        // A tool writes a message in pieces, so wait until it has paused.
        const auto err = process.err_so_far();
        if (std::exchange(printed, err.size()) == err.size() && !err.empty() && !stage.kind->is_auxiliary)
            context.output.progress(static_cast<std::size_t>(&stage - context.graph.stages.data()), err);
    }
    auto exit = process.wait();
    StageResult result{exit.ok() ? Status::ran : Status::failed, std::move(exit)};
    if (!std::ranges::all_of(hooks_, [&](const auto& hook) { return hook->trusts(result); })) {
        os::throw_if_interrupted();
        if (!control.memory().can_yield)
            throw NeedsFallback(FallbackReason::own_trouble,
                                fmt::format("{} must run again, but its output is in use", stage.kind->name));
        retry_ = Outcome::run_again;
        return {};
    }
    if (context.on_inputs) context.on_inputs(tool_->inputs());
    return result;
}

StageResult StageRun::run_elsewhere() {
    auto response = context.dispatcher.send({.argv = command.argv(),
                                             .variables = variables,
                                             .inputs = command.inputs(),
                                             .outputs = command.outputs(),
                                             .by_products = command.by_products()},
                                            context.workspace, control.stop_token());
    dependencies = std::move(response.dependencies);
    return {
        .status = Status::ran,
        .exit = {.peak_rss_kb = response.peak_rss_kb, .out = response.transcript.out, .err = response.transcript.err},
        .is_remote = true};
}

std::optional<Outcome> StageRun::reason_to_start_over() {
    if (!control.memory().can_yield) return std::nullopt;
    // The next attempt finds the result in the local cache.
    if (std::ranges::any_of(races_, [](const auto& race) { return race->is_answered() && race->answer.get().is_hit; }))
        return Outcome::run_again;
    return control.memory().must_yield ? std::optional(Outcome::run_again_later) : std::nullopt;
}

Verdict StageRun::verdict() {
    auto worst = Verdict::holds;
    for (const auto& hook : hooks_) worst = std::max(worst, hook->verdict());
    return worst;
}

void StageRun::require_outputs() const {
    for (const auto& file : outputs_) {
        if (!os::is_file(context.workspace.path_of(file)))
            throw NotUnderstood(fmt::format("{} did not write {}", stage.kind->name, file));
    }
}

void StageRun::require_no_own_trouble(const StageResult& result) {
    if (!tool_) return;
    for (const auto& [path, stamp] : tool_->trace().read) {
        if (os::names_standard_input(path)) throw NeedsFallback(FallbackReason::reads_stream, "a tool reads " + path);
    }
    const auto trouble = find_own_trouble(stage, result, tool_->trace(), context.workspace);
    if (!trouble.empty()) throw NeedsFallback(FallbackReason::own_trouble, trouble);
}

bool StageRun::was_killed_for_memory(const os::Exit& exit) const {
    // If the kernel kills cc1plus, the gcc driver survives and prints "Killed".
    const bool was_killed = os::is_kill_signal(exit.signal) || contains(exit.err, "Killed");
    return was_killed && os::out_of_memory_kills() > context.earlier_memory_kills;
}

void StageRun::record(StageResult& result) {
    result.shortcuts = shortcuts_;
    if (result.status == Status::ran) {
        result.missed = stage.missed;
        append(result.missed, notes.missed);
        result.spent_ms = notes.spent_ms;
    }
    if (!context.cache.is_on() && !context.needs_provenance) return;
    provenance.outputs.clear();
    if (!stage.kind->is_auxiliary) {
        for (const auto& file : outputs_) provenance.outputs[file] = context.workspace.describe(file).digest;
    }
    result.provenance = record::encode(provenance);
    if (!context.cache.is_on()) return;
    const auto by_products = stage.by_products();
    const auto may_write = [&](const std::string& file) {
        return has(outputs_, file) || has(by_products, file) || context.graph.strays.contains(file);
    };
    // With -dlto, nvlink does ptxas's work.
    const cache::Sensitivity sensitivity{
        .preprocesses = stage.kind->preprocesses,
        .to_file_dates =
            stage.kind->records_file_dates || (stage.is(plan::kinds::device_link) && stage.traits.link_time_code)};
    try {
        if (tool_ && !dependencies.merge(tool_->dependencies(context.cache.tracker(), may_write, sensitivity)))
            throw cache::Uncacheable("a tool changed during the build");
    } catch (const cache::Uncacheable& reason) {
        uncacheable_reason = reason.what();
        log::debug("{} cannot be cached: {}", stage.kind->name, uncacheable_reason);
        return;
    }
    if (result.status != Status::ran || !is_worth_storing) return;
    // The hooks go first, so that the stage's own entry names their keys.
    for (const auto& hook : hooks_) hook->store(result);
    if (!action_) return;
    result.provenance = record::encode(provenance);
    put(*action_, result, outputs_);
    result.provenance = record::encode(provenance);
}

}  // namespace cudac::execute
