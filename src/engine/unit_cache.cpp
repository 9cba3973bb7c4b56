#include "engine/unit_cache.hpp"

#include "engine/sharing_hint.hpp"
#include "support/log.hpp"
#include "support/record.hpp"

namespace cudac::engine {

void MergedDependencies::add(const cache::Dependencies& more, const std::string& reason) {
    if (uncacheable_reason.empty()) uncacheable_reason = reason;
    if (uncacheable_reason.empty() && !all.merge(more)) uncacheable_reason = "a file changed during the build";
}

UnitCache::UnitCache(GraphContext& context, const plan::Edges& edges, std::size_t unit,
                     std::vector<launch::StageResult>& results)
    : context_(context),
      unit_(unit),
      source_(context.graph.units[unit].source),
      stages_(edges.unit_stages[unit]),
      products_(edges.unit_products[unit]),
      results_(results),
      stages_left_(stages_.size()) {}

std::string UnitCache::history_subject() const {
    return context_.working_directory + '\n' + (source_.empty() ? context_.graph.deliverables[0].destination : source_);
}

bool UnitCache::restore(std::function<void()> on_delay) {
    auto& cache = context_.cache;
    if (!cache.is_on()) {
        reason_ = "the cache is off";
        return false;
    }
    std::string earlier_notes;
    if (!source_.empty()) {
        os::Hasher identity;
        identity.add(products_);
        for (const auto index : stages_) identity.add(context_.commands.of(context_.graph.stages[index]));
        action_ = {cache::Level::unit, "source " + source_, identity.digest(), context_.situation};
        const auto destinations = [&](const cache::Result& result) {
            return launch::holds_stages(result, stages_.size()) ? std::optional(context_.workspace.paths_of(products_))
                                                                : std::nullopt;
        };
        auto lookup = cache.find(*action_, destinations, std::move(on_delay));
        if (lookup.result) {
            for (std::size_t i = 0; i < stages_.size(); ++i)
                results_[stages_[i]] = launch::take_stage(*lookup.result, i);
            context_.workspace.note_restored(products_, lookup.result->files);
            dependencies_.all = std::move(lookup.result->dependencies);
            return true;
        }
        reason_ = lookup.change;
        earlier_notes = lookup.notes;
        context_.workspace.remove(products_);
    }
    history_ = cache::read_history(cache.store(), history_subject());
    // On a new machine, the costs come with another version of the source in the shared cache.
    if (history_.costs.empty()) history_.costs = record::decode<cache::Costs>(earlier_notes).value_or(cache::Costs());
    if (reason_.empty()) reason_ = cache::describe_change(history_.wordings, context_.wordings);
    if (reason_.empty() && source_.empty() && !history_.wordings.empty()) reason_ = "an input changed";
    if (reason_.empty())
        reason_ = "it is not in the cache" + (source_.empty() ? "" : sharing_hint(context_, unit_, stages_));
    log::debug("the stages of {} are needed: {}", source_.empty() ? "the whole call" : source_, reason_);
    return false;
}

void UnitCache::add(const plan::Stage& stage, const launch::Draft& draft, const std::string& uncacheable_reason) {
    const std::lock_guard lock(mutex_);
    dependencies_.add(draft.dependencies, uncacheable_reason);
    for (const auto& file : stage.outputs()) {
        if (!has(products_, file)) intermediates_.push_back(file);
    }
    append(intermediates_, stage.by_products());
    if (const auto& result = draft.result; result.status == launch::Status::ran && stage.promises().empty())
        new_costs_[cache::History::label_of(stage)] = {static_cast<std::uint64_t>(result.duration_ms),
                                                       result.exit.peak_rss_kb};
}

void UnitCache::store() {
    auto& cache = context_.cache;
    auto& workspace = context_.workspace;
    workspace.remove(intermediates_);
    for (const auto& [label, cost] : new_costs_) history_.costs[label] = cost;
    if (!cache.is_on()) return;
    history_.wordings = context_.wordings;
    cache::write_history(cache.store(), history_subject(), history_);
    if (!action_ || !dependencies_.uncacheable_reason.empty()) return;

    // The unit's entry is named in the provenance of its first stage, so that it is dropped with the stages' entries.
    auto& first = results_[stages_[0]].provenance;
    auto provenance = record::decode<launch::Provenance>(first).value_or(launch::Provenance());
    provenance.keys.push_back(cache.key_of(*action_));
    first = record::encode(provenance);

    cache::Result result{.dependencies = dependencies_.all, .notes = record::encode(history_.costs)};
    for (const auto index : stages_) add_stage(result, results_[index]);
    for (const auto& file : products_) result.files.push_back(workspace.describe(file));
    cache.put(*action_, std::move(result), workspace.paths_of(products_));
}

}  // namespace cudac::engine
