#include "execute/graph_run.hpp"

#include <deque>

#include "execute/scheduler.hpp"
#include "execute/stage_run.hpp"

namespace cudac::execute {
namespace {

/// What a stage took last time; failing that, a guess from the size of its inputs.
cache::Cost expected_cost(const plan::Stage& stage, const cache::History& history, std::uint64_t input_bytes) {
    if (const auto known = history.costs.find(cache::History::label_of(stage)); known != history.costs.end())
        return known->second;
    const auto& rate = stage.kind->cost;
    const auto input_kb = input_bytes / 1024;
    return {rate.ms + rate.ms_per_mb * input_kb / 1024, rate.memory_mb * 1024 + rate.memory_mb_per_mb * input_kb};
}

/// Not a real file: a unit's lookup announces it when it has missed.
std::string miss_of(std::size_t unit) { return fmt::format("the miss of unit {}", unit); }

/// Holds back the messages and outputs of a stage that has started beside its unit's lookup.
class UntilMiss : public StageHook {
  public:
    UntilMiss(JobControl& control, std::size_t unit) : control_(control), miss_(miss_of(unit)) {}
    Verdict verdict() override { return control_.is_ready(miss_) ? Verdict::holds : Verdict::undecided; }

  private:
    JobControl& control_;
    std::string miss_;
};

/// Each source starts as one job, which looks its unit up in the cache and adds the unit's stages if it misses.
/// While a distant cache is being asked, the preprocessors start early.
/// Only a few sources are under way at once, since each holds megabytes of intermediate files.
class GraphRun {
  public:
    GraphRun(GraphContext& context, const plan::Edges& edges)
        : context_(context),
          stages_(context.graph.stages),
          edges_(edges),
          chain_ms_(stages_.size()),
          notes_(stages_.size()) {
        execution_.stages.resize(stages_.size());
        for (std::size_t unit = 0; unit < edges.unit_stages.size(); ++unit)
            units_.emplace_back(context, edges, unit, execution_.stages);
    }

    Execution run(const Limits& limits) {
        if (!edges_.unit_stages[0].empty()) units_[0].restore();
        auto jobs = stage_jobs(0);
        for (auto open = 2 * (limits.jobs + context_.dispatcher.jobs()) + 2; open > 0 && next_unit_ < units_.size();
             --open)
            append(jobs, next_lookup());
        SchedulingPolicy policy{context_.dispatcher.jobs(), limits.finish_earlier_sources};
        if (limits.on_progress)
            policy.on_progress = [&](Words running) {
                limits.on_progress({finished_, stages_.size(), std::move(running)});
            };
        MemoryAdmission memory(limits.is_nested, limits.on_notice);
        const auto tokens = make_machine_tokens(limits.jobs, limits.jobserver, memory);
        execution_.failure = run_jobs(std::move(jobs), *make_thread_runner(), *tokens, policy);
        if (execution_.failure) pass_on_output(*execution_.failure);
        return std::move(execution_);
    }

  private:
    /// The job that looks the next unit up in the cache; empty when no unit is left.
    std::vector<Job> next_lookup() {
        const auto unit = next_unit_++;
        if (unit >= units_.size()) return {};
        return {{.label = "the lookup of " + context_.graph.units[unit].source,
                 .order = edges_.unit_stages[unit].front(),
                 .group = unit,
                 .need = Need::nothing,
                 .work = [this, unit](JobControl& control) { return look_up(unit, control); }}};
    }

    Outcome look_up(std::size_t unit, JobControl& control) {
        std::vector<std::size_t> early;
        const bool is_hit = units_[unit].restore([&] {
            auto jobs = stage_jobs(unit);
            std::erase_if(jobs, [&](const Job& job) { return !can_start_early(stages_[job.order]); });
            for (auto& job : jobs) {
                early.push_back(job.order);
                // Asked now, since the lookup goes on to write the history that it reads.
                job.demand = [demand = job.demand()] { return demand; };
                job.work = [this, index = job.order](JobControl& own) { return run_early_stage(index, own); };
            }
            control.add(std::move(jobs));
        });
        if (!is_hit) {
            auto jobs = stage_jobs(unit);
            std::erase_if(jobs, [&](const Job& job) { return std::ranges::count(early, job.order) > 0; });
            control.add(std::move(jobs));
            control.announce({miss_of(unit)});
            return Outcome::succeeded;
        }
        finished_ += edges_.unit_stages[unit].size();
        control.announce(edges_.unit_products[unit]);
        for (const auto index : edges_.unit_stages[unit]) pass_on_output(index);
        close(unit, control);
        return Outcome::completed_group;
    }

    /// It must need no other stage, and write nothing that a hit restores.
    [[nodiscard]] bool can_start_early(const plan::Stage& stage) const {
        const auto is_product = [&](const std::string& file) { return has(edges_.unit_products[stage.unit], file); };
        return stage.is(plan::kinds::preprocess) && stage.inputs().empty() &&
               std::ranges::none_of(stage.outputs(), is_product) &&
               std::ranges::none_of(stage.by_products(), is_product);
    }

    void pass_on_output(std::size_t index) { context_.output.finish(index, execution_.stages[index].exit); }

    void close(std::size_t unit, JobControl& control) {
        if (unit != 0) control.add(next_lookup());
        const auto [dependencies, reason] = units_[unit].take_dependencies();
        const std::lock_guard lock(mutex_);
        execution_.dependencies.add(dependencies, reason);
    }

    std::vector<Job> stage_jobs(std::size_t unit) {
        const auto& indices = edges_.unit_stages[unit];
        std::for_each(indices.rbegin(), indices.rend(), [&](std::size_t index) {
            auto& chain_ms = chain_ms_[index] = 0;
            for (const auto reader : edges_.readers[index]) chain_ms = std::max(chain_ms, chain_ms_[reader]);
            chain_ms += expected_cost(stages_[index], units_[unit].history(), 0).duration_ms;
        });
        std::vector<Job> jobs;
        for (const auto index : indices) {
            const auto& stage = stages_[index];
            Job job{.label = std::string(
                        trim(fmt::format("{} {} {}", stage.kind->name, context_.graph.units[unit].source, stage.arch))),
                    .order = index,
                    .group = unit,
                    .chain_ms = chain_ms_[index],
                    .demand = [this, &stage] { return demand_of(stage); },
                    .work = [this, index](JobControl& control) { return run_stage(index, control); }};
            for (const auto& argument : stage.arguments) {
                if (argument.use == plan::Use::input)
                    (argument.is_optional ? job.optional_inputs : job.inputs).push_back(argument.value);
            }
            jobs.push_back(std::move(job));
        }
        return jobs;
    }

    [[nodiscard]] Demand demand_of(const plan::Stage& stage) const {
        std::uint64_t input_bytes = 0;
        for (const auto& path : context_.workspace.paths_of(stage.inputs())) input_bytes += os::status(path).stamp.size;
        const auto& history = units_[stage.unit].history();
        const auto cost = expected_cost(stage, history, input_bytes);
        return {cost.peak_rss_kb, context_.dispatcher.would_send(stage, cost.duration_ms),
                std::string(stage.kind->name), !history.costs.contains(cache::History::label_of(stage))};
    }

    Outcome run_stage(std::size_t index, JobControl& control) {
        StageRun run(context_, stages_[index], control, notes_[index]);
        return conclude(index, run, run.attempt(execution_.stages[index]));
    }

    Outcome run_early_stage(std::size_t index, JobControl& control) {
        const auto& stage = stages_[index];
        StageRun run(context_, stage, control, notes_[index]);
        run.add_hook(std::make_unique<UntilMiss>(control, stage.unit));
        // A hit fills in the stage's own place for a result.
        StageResult result;
        const auto outcome = run.attempt(result);
        const auto miss = miss_of(stage.unit);
        while (!control.is_ready(miss) && !control.stop_token().stop_requested()) control.wait_for_files();
        if (!control.is_ready(miss)) {
            context_.workspace.remove(stage.outputs());
            return Outcome::cancelled;
        }
        execution_.stages[index] = std::move(result);
        return conclude(index, run, outcome);
    }

    Outcome conclude(std::size_t index, StageRun& run, Outcome outcome) {
        const auto& stage = stages_[index];
        auto& unit = units_[stage.unit];
        auto& result = execution_.stages[index];
        if (result.reason.empty() && result.status != Status::cached) result.reason = unit.reason();
        if (outcome == Outcome::succeeded || outcome == Outcome::failed) pass_on_output(index);
        if (outcome != Outcome::succeeded) return outcome;
        ++finished_;
        if (unit.add_stage_dependencies(run.dependencies, run.uncacheable_reason)) {
            unit.store();
            close(stage.unit, run.control);
        }
        return outcome;
    }

    GraphContext& context_;
    const std::vector<plan::Stage>& stages_;
    const plan::Edges& edges_;
    std::vector<std::uint64_t> chain_ms_;
    std::vector<AttemptNotes> notes_;
    std::deque<UnitCache> units_;
    std::atomic<std::size_t> next_unit_ = 1;
    std::atomic<std::size_t> finished_ = 0;
    std::mutex mutex_;
    Execution execution_;
};

/// A file that no stage names shows that a flag made a tool write beside its output.
void verify_outputs(const GraphContext& context) {
    auto expected = context.graph.strays;
    for (const auto& stage : context.graph.stages) {
        for (const auto& files : {stage.outputs(), stage.by_products()}) expected.insert(files.begin(), files.end());
    }
    for (const auto& file : context.workspace.files()) {
        if (!expected.contains(file))
            throw NeedsFallback(FallbackReason::writes_other_files,
                                fmt::format("a tool wrote {} beside its output", file));
    }
}

}  // namespace

Execution run_graph(GraphContext& context, const plan::Edges& edges, const Limits& limits) {
    auto execution = GraphRun(context, edges).run(limits);
    if (!execution.failure) verify_outputs(context);
    return execution;
}

}  // namespace cudac::execute
