// Each source starts as one job, which looks its unit up in the cache and adds the unit's stages if it misses. Only a
// few sources are under way at once, since each holds megabytes of intermediate files.
//
// A stage that has run may add more. A planned stage and all that descend from it are a *family*. To the unit's cache
// entry, the order of messages and the choice of the failure to report, a family is one stage, so those stay as nvcc's
// list has them however the graph grows.
#include "engine/graph_run.hpp"

#include <deque>

#include "engine/stage_run.hpp"
#include "support/log.hpp"
#include "support/record.hpp"

namespace cudac::engine {
namespace {

using launch::Status;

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

/// Stages that each do a part of one text print many of the same messages.
void add_new_paragraphs(std::string& text, std::string_view more) {
    while (!more.empty()) {
        const auto paragraph = more.substr(0, std::min(more.find("\n\n"), more.size()) + 2);
        if (!contains(text, paragraph)) text += paragraph;
        more.remove_prefix(paragraph.size());
    }
}

struct Node {
    std::size_t origin = 0;
    StageRun run;
    std::uint64_t after_ms = 0;  ///< The longest chain of the stages that wait for it.
    /// Set if it starts beside its unit's lookup, which goes on to write the history that a demand is read from.
    std::optional<Demand> early_demand = {};
};

struct Family {
    std::deque<Node> nodes;  ///< The planned stage first.
    std::size_t unfinished = 0;

    [[nodiscard]] launch::StageResult result() const {
        auto whole = nodes.front().run.draft().result;
        if (nodes.size() == 1) return whole;
        auto provenance = nodes.front().run.draft().provenance;
        for (auto node = std::next(nodes.begin()); node != nodes.end() && whole.status != Status::failed; ++node) {
            const auto& draft = node->run.draft();
            whole.exit.out += draft.result.exit.out;
            add_new_paragraphs(whole.exit.err, draft.result.exit.err);
            append(provenance.keys, draft.provenance.keys);
            if (draft.result.status != Status::failed) continue;
            whole.status = Status::failed;
            whole.exit.code = draft.result.exit.code;
            whole.exit.signal = draft.result.exit.signal;
        }
        whole.provenance = record::encode(provenance);
        return whole;
    }
};

class GraphRun {
  public:
    GraphRun(GraphContext& context, const plan::Edges& edges, const Limits& limits)
        : context_(context), stages_(context.graph.stages), edges_(edges), limits_(limits), families_(stages_.size()) {
        execution_.stages.resize(stages_.size());
        for (std::size_t unit = 0; unit < edges.unit_stages.size(); ++unit)
            units_.emplace_back(context, edges, unit, execution_.stages);
    }

    Execution run() {
        if (!edges_.unit_stages[0].empty()) units_[0].restore();
        auto jobs = start_unit(0, false);
        for (auto open = 2 * (limits_.allowance.jobs + limits_.remote_jobs) + 2; open > 0 && next_unit_ < units_.size();
             --open)
            append(jobs, next_lookup());
        SchedulingPolicy policy{limits_.remote_jobs, limits_.finish_earlier_sources};
        if (limits_.on_progress)
            policy.on_progress = [&](Words running) { limits_.on_progress({finished_, total_, std::move(running)}); };
        Admission admission(context_.machine, limits_.allowance);
        execution_.failure = run_jobs(std::move(jobs), *make_thread_runner(context_.machine), admission, policy);
        if (execution_.failure) {
            execution_.stages[*execution_.failure] = result_of(*execution_.failure);
            pass_on_output(*execution_.failure);
        }
        for (const auto& [nodes, unfinished] : families_) {
            for (std::size_t i = 1; i < nodes.size(); ++i)
                execution_.added.push_back({nodes[i].origin, nodes[i].run.stage(), nodes[i].run.draft().result});
        }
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
        // While a distant cache is being asked, the preprocessors start early.
        if (!units_[unit].restore([&] { control.add(start_unit(unit, true)); })) {
            control.add(start_unit(unit, false));
            control.announce({miss_of(unit)});
            return Outcome::succeeded;
        }
        finished_ += edges_.unit_stages[unit].size();
        control.announce(edges_.unit_products[unit]);
        for (const auto index : edges_.unit_stages[unit]) {
            pass_on_output(index);
            if (!families_[index].nodes.empty()) context_.workspace.remove(stages_[index].outputs());
        }
        close(unit, control);
        return Outcome::completed_group;
    }

    /// It must need no other stage, and write nothing that a hit restores.
    [[nodiscard]] bool can_start_early(const plan::Stage& stage) const {
        const auto is_product = [&](const std::string& file) { return has(edges_.unit_products[stage.unit], file); };
        return stage.kind->preprocesses && stage.inputs().empty() &&
               std::ranges::none_of(stage.outputs(), is_product) &&
               std::ranges::none_of(stage.by_products(), is_product);
    }

    /// The jobs of the unit's planned stages that have none yet.
    std::vector<Job> start_unit(std::size_t unit, bool is_early) {
        const auto& indices = edges_.unit_stages[unit];
        std::map<std::size_t, std::uint64_t> chain_ms;
        std::vector<Job> jobs;
        for (const auto index : std::vector(indices.rbegin(), indices.rend())) {
            auto stage = stages_[index];
            std::uint64_t after_ms = 0;
            for (const auto reader : edges_.readers[index]) after_ms = std::max(after_ms, chain_ms[reader]);
            chain_ms[index] = after_ms + expected_ms(stage);
            auto& family = families_[index];
            if (!family.nodes.empty() || (is_early && !can_start_early(stage))) continue;
            if (is_early) stage.guard = plan::Guard{miss_of(unit)};
            auto& node = family.nodes.emplace_back(Node{index, {context_, std::move(stage), index}, after_ms});
            if (is_early) node.early_demand = demand_of(node);
            family.unfinished = 1;
            jobs.push_back(job_of(node, Step::Next::attempt));
        }
        return jobs;
    }

    std::vector<Job> grow(const Node& parent, std::vector<plan::Stage> stages) {
        std::map<std::string, std::uint64_t> chain_after;
        std::vector<std::uint64_t> after_ms(stages.size(), parent.after_ms);
        for (auto i = stages.size(); i-- > 0;) {
            stages[i].unit = parent.run.stage().unit;
            for (const auto& file : stages[i].outputs()) after_ms[i] = std::max(after_ms[i], chain_after[file]);
            for (const auto& file : stages[i].inputs())
                chain_after[file] = std::max(chain_after[file], after_ms[i] + expected_ms(stages[i]));
        }
        total_ += stages.size();
        const std::lock_guard lock(mutex_);
        auto& family = families_[parent.origin];
        family.unfinished += stages.size();
        std::vector<Job> jobs;
        for (std::size_t i = 0; i < stages.size(); ++i) {
            auto& node =
                family.nodes.emplace_back(Node{parent.origin, {context_, std::move(stages[i]), {}}, after_ms[i]});
            jobs.push_back(job_of(node, Step::Next::attempt));
        }
        return jobs;
    }

    [[nodiscard]] std::uint64_t expected_ms(const plan::Stage& stage) const {
        return expected_cost(stage, units_[stage.unit].history(), 0).duration_ms;
    }

    [[nodiscard]] std::string label_of(const plan::Stage& stage) const {
        return std::string(
            trim(fmt::format("{} {} {}{}", stage.kind->name, context_.source_of(stage), stage.arch, stage.part)));
    }

    Job job_of(Node& node, Step::Next what) {
        const auto& stage = node.run.stage();
        Job job{.label = label_of(stage),
                .order = node.origin,
                .group = stage.unit,
                .work = [this, &node, what](JobControl& control) { return take_step(node, what, control); }};
        if (what == Step::Next::guard) {
            job.label.insert(0, "the guard of ");
            job.need = Need::nothing;
            job.inputs = {stage.guard->awaited};
            return job;
        }
        job.chain_ms = node.early_demand ? node.early_demand->chain_ms : node.after_ms + expected_ms(stage);
        job.demand = [this, &node] { return node.early_demand ? *node.early_demand : demand_of(node); };
        for (const auto& argument : stage.arguments) {
            if (argument.use == plan::Use::input)
                (argument.is_optional && what != Step::Next::late_attempt ? job.optional_inputs : job.inputs)
                    .push_back(argument.value);
        }
        return job;
    }

    [[nodiscard]] Demand demand_of(const Node& node) const {
        const auto& stage = node.run.stage();
        std::uint64_t input_bytes = 0;
        for (const auto& path : context_.workspace.paths_of(stage.inputs())) input_bytes += os::status(path).stamp.size;
        const auto& history = units_[stage.unit].history();
        const auto cost = expected_cost(stage, history, input_bytes);
        return {.memory_kb = cost.peak_rss_kb,
                .can_travel = limits_.would_send(stage, cost.duration_ms),
                .kind = std::string(stage.kind->name),
                .is_guess = !history.costs.contains(cache::History::label_of(stage)),
                .most_cores = stage.most_cores,
                .chain_ms = node.after_ms + cost.duration_ms};
    }

    Outcome take_step(Node& node, Step::Next what, JobControl& control) {
        const auto on_growth = [&](std::vector<plan::Stage> stages) { control.add(grow(node, std::move(stages))); };
        auto step =
            what == Step::Next::guard ? node.run.conclude(control, on_growth) : node.run.attempt(control, on_growth);
        if (step.next == Step::Next::nothing) {
            if (step.outcome == Outcome::succeeded) finish(node, control);
            return step.outcome;
        }
        if (step.outcome == Outcome::run_again) log::debug("{} must run again", label_of(node.run.stage()));
        auto next = job_of(node, step.next);
        next.is_due = std::move(step.is_due);
        control.add({std::move(next)});
        return Outcome::succeeded;
    }

    [[nodiscard]] launch::StageResult result_of(std::size_t index) const {
        auto result = families_[index].result();
        if (result.reason.empty() && result.status != Status::cached)
            result.reason = units_[stages_[index].unit].reason();
        return result;
    }

    void finish(Node& node, JobControl& control) {
        const auto& stage = node.run.stage();
        auto& unit = units_[stage.unit];
        ++finished_;
        unit.add(stage, node.run.draft(), node.run.uncacheable_reason());
        node.run.shrink();
        if (const std::lock_guard lock(mutex_); --families_[node.origin].unfinished > 0) return;
        execution_.stages[node.origin] = result_of(node.origin);
        pass_on_output(node.origin);
        if (!unit.finish_planned_stage()) return;
        unit.store();
        close(stage.unit, control);
    }

    void pass_on_output(std::size_t index) { context_.output.finish(index, execution_.stages[index].exit); }

    void close(std::size_t unit, JobControl& control) {
        if (unit != 0) control.add(next_lookup());
        const auto [dependencies, reason] = units_[unit].take_dependencies();
        const std::lock_guard lock(mutex_);
        execution_.dependencies.add(dependencies, reason);
    }

    GraphContext& context_;
    const std::vector<plan::Stage>& stages_;
    const plan::Edges& edges_;
    const Limits& limits_;
    std::deque<Family> families_;
    std::deque<UnitCache> units_;
    std::atomic<std::size_t> next_unit_ = 1;
    std::atomic<std::size_t> finished_ = 0;
    std::atomic<std::size_t> total_ = stages_.size();
    std::mutex mutex_;
    Execution execution_;
};

/// A file that no stage names shows that a flag made a tool write beside its output.
void verify_outputs(const GraphContext& context, const Execution& execution) {
    auto expected = context.graph.strays;
    const auto expect = [&](const plan::Stage& stage) {
        for (const auto& files : {stage.outputs(), stage.by_products(), stage.promises()})
            expected.insert(files.begin(), files.end());
    };
    for (const auto& stage : context.graph.stages) expect(stage);
    for (const auto& added : execution.added) expect(added.stage);
    for (const auto& file : context.workspace.files()) {
        if (!expected.contains(file))
            throw NeedsFallback(FallbackReason::writes_other_files,
                                fmt::format("a tool wrote {} beside its output", file));
    }
}

}  // namespace

Execution run_graph(GraphContext& context, const plan::Edges& edges, const Limits& limits) {
    auto execution = GraphRun(context, edges, limits).run();
    if (!execution.failure) verify_outputs(context, execution);
    return execution;
}

}  // namespace cudac::engine
