#include "snapshot/resumed_run.hpp"

#include "cache/history.hpp"
#include "os/path.hpp"
#include "os/signals.hpp"
#include "support/log.hpp"

namespace cudac::snapshot {

std::unique_ptr<launch::Run> make_resumed_run(const launch::Site& site, launch::Attempt& attempt) {
    const auto& stage = attempt.stage;
    if (!stage.may_resume || attempt.is_remote || site.resume.idle_timeout_s == 0) return nullptr;
    if (stage.is(plan::kinds::preprocess)) return make_resumed_preprocessor(site, attempt);
    if (stage.is(plan::kinds::host_compile)) return make_precompiled_host_code(site, attempt);
    if (stage.is(plan::kinds::plain_compile)) return make_precompiled_includes(site, attempt);
    return stage.is(plan::kinds::cudafe) || stage.is(plan::kinds::cicc) ? make_resumed_front_end(site, attempt)
                                                                        : nullptr;
}

launch::Draft ResumedRun::execute(const launch::Monitor& monitor) {
    auto launch = plain_launch();
    use_idle_core = monitor.use_idle_core;
    head_store.emplace(site.cache.store().directory(), site.resume.max_memory());
    try {
        if (head_store->obstacle().empty()) take(launch);
    } catch (const Failure& error) {
        log::debug("{} is not resumed: {}", stage.kind->name, error.what());
    }
    if (is_head_made) return {.ending = launch::Ending::postponed, .is_due = is_head_made};
    auto draft = run_tool(std::move(launch), monitor);
    if (draft.ending != launch::Ending::finished) return draft;
    const auto doubt = doubt_about(draft.result);
    if (!own_directory_.empty()) os::remove_tree(own_directory_);
    draft.dependencies = std::move(dependencies);
    draft.skipped_ms = skipped_ms;
    if (doubt.empty()) return draft;
    os::throw_if_interrupted();
    log::debug("{} runs again without resuming: {}", stage.kind->name, doubt);
    attempt.note_miss(resume_name, "a guard failed: " + doubt);
    return {launch::Ending::doubted};
}

Digest ResumedRun::digest_of_command(const plan::Stage& command, const os::Launch& launch) const {
    os::Hasher hasher;
    hasher.add(os::Tracer::library()).add(command.argv());
    for (const auto& [name, value] : launch.environment.variables) {
        if (cache::shapes_results(name)) hasher.add(name).add(value);
    }
    if (command.traits.native_tuning) hasher.add(os::processor_identity());
    return hasher.digest();
}

std::string ResumedRun::own_file(std::string_view name) {
    if (own_directory_.empty()) own_directory_ = workspace.make_run_directory();
    return name.empty() ? own_directory_ : path::join(own_directory_, name);
}

std::string ResumedRun::source_path() const { return path::join(site.working_directory, site.source_of(stage)); }

void ResumedRun::note_sightings(std::vector<Candidate>& candidates, std::size_t input_size) const {
    head_store->note_sightings(candidates, cache::History::label_of(stage), source_path());
    // A stage that starts over has met its text twice, but that is no sign that a later build will.
    if (!attempt.is_first) {
        for (auto& each : candidates) each.was_seen = each.was_seen && each.is_shared;
    }
    std::erase_if(candidates, [&](const Candidate& each) { return each.cut.skipped < input_size / 5; });
}

Choice ResumedRun::choose_valid(std::vector<Candidate>& candidates, std::optional<Record>& record) {
    constexpr std::uint64_t unstable_s = 300;
    head_store->survey(candidates);
    while (true) {
        const auto choice = choose(candidates);
        if (choice.into != nullptr && !choice.into->serves_others() &&
            head_store->is_rebuild_under_way(source_path())) {
            for (auto& each : candidates) each.was_seen = each.was_seen && each.serves_others();
            continue;
        }
        record.reset();
        if (choice.from == nullptr) return choice;
        const auto key = choice.from->key;
        record = head_store->open(key, site.cache.tracker(), site.situation);
        if (record && is_valid(*choice.from, *record)) return choice;
        // A header that changes before the head has served once is being edited, so a shorter head is the better one.
        const bool is_unstable = stage.is(plan::kinds::preprocess) && !head_store->was_used(key);
        if (is_unstable) head_store->refuse(key, unstable_s);
        head_store->remove(key);
        for (auto each = candidates.begin() + (choice.from - candidates.data()); each != candidates.end(); ++each) {
            each->exists = each->exists && each->key != key;
            each->is_refused = each->is_refused || head_store->is_refused(key);
        }
    }
}

Summary ResumedRun::summary_of(const Candidate& head, std::uint64_t memory_kb) const {
    return {std::string(trim(cache::History::label_of(stage))), source_path(), head.is_shared, head.cut.offset,
            memory_kb};
}

}  // namespace cudac::snapshot
