#include "execute/unit_memory.hpp"

#include <set>

namespace cudac::execute {

UnitMemory::UnitMemory(Workshop& workshop, std::size_t unit, std::vector<std::size_t> stages, Words products)
    : workshop_(workshop),
      source_(workshop.plan.units[unit].source),
      stages_(std::move(stages)),
      products_(std::move(products)) {}

std::string UnitMemory::subject() const {
    return fmt::format("{}\n{}", workshop_.surroundings.working_directory,
                       source_.empty() ? workshop_.plan.deliverables[0].destination : source_);
}

Words UnitMemory::words() const {
    std::set<std::string> words;
    for (const auto index : stages_) {
        const auto& stage = workshop_.plan.stages[index];
        if (plan::is_auxiliary(stage.kind) || stage.kind == plan::StageKind::assemble) continue;
        for (const auto& word : stage.argv) {
            if (!contains(word, plan::in_scratch("")) && word != stage.salt && word != "-S") words.insert(word);
        }
    }
    for (const auto& [name, value] : workshop_.surroundings.environment.variables) {
        if (cache::shapes_results(name)) words.insert(fmt::format("{}={}", name, value));
    }
    return {words.begin(), words.end()};
}

cache::Lookup UnitMemory::find(const Digest& key) {
    const auto destinations = [&](const cache::Result& result) -> std::optional<Words> {
        if (result.transcripts.size() != stages_.size()) return std::nullopt;
        return workshop_.workspace.paths_of(products_);
    };
    return workshop_.surroundings.cache.find({key, cache::Reach::shared, workshop_.search_path(), destinations});
}

bool UnitMemory::recall(std::vector<StageResult>& results) {
    auto& cache = workshop_.surroundings.cache;
    if (!cache.is_on()) reason_ = "the cache is off";
    if (!cache.is_on() || stages_.empty()) return stages_.empty();
    cache::Lookup lookup;
    if (!source_.empty()) {
        os::Hasher hasher;
        hasher.add("source").add(products_);
        for (const auto index : stages_) hasher.add(workshop_.keys.of_command(workshop_.plan.stages[index]));
        key_ = hasher.digest();
        lookup = find(key_);
        if (!lookup.result) {
            auto own = find(workshop_.keys.for_these_outputs(key_));
            if (own.result || lookup.change.empty()) lookup = std::move(own);
        }
    }
    if (lookup.result) {
        for (std::size_t i = 0; i < stages_.size(); ++i) {
            const auto& transcript = lookup.result->transcripts[i];
            results[stages_[i]] = {.status = Status::cached,
                                   .exit = {.out = transcript.out, .err = transcript.err},
                                   .saved_ms = transcript.duration_ms};
        }
        facts_ = std::move(lookup.result->facts);
        return true;
    }
    history_ = cache::read_history(cache.store(), subject());
    reason_ = lookup.change.empty() ? cache::describe_change(history_.words, words()) : lookup.change;
    if (reason_.empty())
        reason_ = source_.empty() && !history_.words.empty() ? "an input changed" : "it is not in the cache";
    return false;
}

void UnitMemory::add_facts(const cache::Facts& facts) {
    if (!facts_.merge(facts)) distrust("a file changed during the build");
}

void UnitMemory::distrust(const std::string& doubt) {
    if (doubt_.empty()) doubt_ = doubt;
}

void UnitMemory::remember(const std::vector<StageResult>& results) {
    auto& cache = workshop_.surroundings.cache;
    auto& workspace = workshop_.workspace;
    cache::Result result{.label = "source " + source_};
    for (const auto index : stages_) {
        const auto& stage = workshop_.plan.stages[index];
        const auto& outcome = results[index];
        const auto duration_ms = std::max(outcome.saved_ms, static_cast<std::uint64_t>(outcome.duration_ms));
        result.transcripts.push_back({outcome.exit.out, outcome.exit.err, duration_ms});
        if (outcome.status == Status::ran)
            history_.costs[cache::History::label_of(stage)] = {duration_ms, outcome.exit.peak_rss_kb};
        for (const auto& file : stage.outputs) {
            if (!has(products_, file)) workspace.forget(file);
        }
        for (const auto& file : stage.by_products) workspace.forget(file);
    }
    if (!cache.is_on()) return;
    history_.words = words();
    cache::write_history(cache.store(), subject(), history_);
    if (source_.empty() || !doubt_.empty()) return;
    result.facts = facts_;
    for (const auto& file : products_) result.files.push_back(workspace.describe(file));
    const bool is_for_these_outputs = std::any_of(
        stages_.begin(), stages_.end(), [&](std::size_t index) { return results[index].is_for_these_outputs; });
    cache.remember(is_for_these_outputs ? workshop_.keys.for_these_outputs(key_) : key_, cache::Reach::shared, result,
                   workspace.paths_of(products_));
}

}  // namespace cudac::execute
