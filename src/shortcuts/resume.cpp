#include "shortcuts/resume.hpp"

#include "os/path.hpp"
#include "shortcuts/shortcut.hpp"
#include "support/log.hpp"

namespace cudac::shortcuts {
namespace {

constexpr std::string_view was_doubted = "resuming was doubted";
constexpr std::string_view was_sighted = "its heads were noted";

std::unique_ptr<execute::StageHook> make_resume(execute::StageRun& run) {
    if (!run.context.cache.is_on() || run.context.resume.idle_timeout_s == 0) return nullptr;
    if (run.stage.is(plan::kinds::preprocess)) return make_resumed_preprocessor(run);
    if (run.stage.is(plan::kinds::host_compile)) return make_precompiled_host_code(run);
    if (run.stage.is(plan::kinds::plain_compile)) return make_precompiled_includes(run);
    return run.stage.is(plan::kinds::cudafe) || run.stage.is(plan::kinds::cicc) ? make_resumed_front_end(run) : nullptr;
}

}  // namespace

ResumeHook::ResumeHook(execute::StageRun& stage_run) : run(stage_run), workspace(stage_run.context.workspace) {}

void ResumeHook::before_launch(os::Launch& launch) {
    if (run.notes.marks.contains(was_doubted)) return;
    head_store.emplace(run.context.cache.store().directory(), run.context.resume.max_memory());
    try {
        if (head_store->obstacle().empty()) take(launch);
    } catch (const Failure& error) {
        log::debug("{} is not resumed: {}", run.stage.kind->name, error.what());
    }
}

bool ResumeHook::trusts(execute::StageResult& result) {
    const auto doubt = doubt_about(result);
    is_in_doubt = false;
    if (!own_directory_.empty()) os::remove_tree(own_directory_);
    if (doubt.empty()) return true;
    log::debug("{} runs again without resuming: {}", run.stage.kind->name, doubt);
    run.notes.marks.insert(was_doubted);
    run.note_miss(resume_name, "a guard failed: " + doubt);
    return false;
}

Digest ResumeHook::digest_of_command(const plan::Stage& command, const os::Launch& launch) const {
    os::Hasher hasher;
    hasher.add(os::Tracer::library()).add(command.argv());
    for (const auto& [name, value] : launch.environment.variables) {
        if (cache::shapes_results(name)) hasher.add(name).add(value);
    }
    if (command.traits.native_tuning) hasher.add(os::processor_identity());
    return hasher.digest();
}

std::string ResumeHook::own_file(std::string_view name) {
    if (own_directory_.empty()) own_directory_ = workspace.make_run_directory();
    return name.empty() ? own_directory_ : path::join(own_directory_, name);
}

std::string ResumeHook::source_path() const {
    return path::join(run.context.working_directory, run.context.graph.units[run.stage.unit].source);
}

void ResumeHook::note_sightings(std::vector<heads::Candidate>& candidates, std::size_t input_size) const {
    head_store->note_sightings(candidates, cache::History::label_of(run.stage), source_path());
    // A stage that starts over has met its text twice, but that is no sign that a later build will.
    if (!run.notes.marks.insert(was_sighted).second) {
        for (auto& each : candidates) each.was_seen = each.was_seen && each.is_shared;
    }
    std::erase_if(candidates, [&](const heads::Candidate& each) { return each.cut.skipped < input_size / 5; });
}

heads::Choice ResumeHook::choose_valid(std::vector<heads::Candidate>& candidates,
                                       std::optional<heads::Record>& record) {
    constexpr std::uint64_t unstable_s = 300;
    head_store->survey(candidates);
    while (true) {
        const auto choice = heads::choose(candidates);
        if (choice.into != nullptr && !choice.into->serves_others() &&
            head_store->is_rebuild_under_way(source_path())) {
            for (auto& each : candidates) each.was_seen = each.was_seen && each.serves_others();
            continue;
        }
        record.reset();
        if (choice.from == nullptr) return choice;
        const auto key = choice.from->key;
        record = head_store->open(key, run.context.cache.tracker(), run.context.situation);
        if (record && is_valid(*choice.from, *record)) return choice;
        // A header that changes before the head has served once is being edited, so a shorter head is the better one.
        const bool is_unstable = run.stage.is(plan::kinds::preprocess) && !head_store->was_used(key);
        if (is_unstable) head_store->refuse(key, unstable_s);
        head_store->remove(key);
        for (auto each = candidates.begin() + (choice.from - candidates.data()); each != candidates.end(); ++each) {
            each->exists = each->exists && each->key != key;
            each->is_refused = each->is_refused || head_store->is_refused(key);
        }
    }
}

heads::Summary ResumeHook::summary_of(const heads::Candidate& head, std::uint64_t memory_kb) const {
    return {std::string(trim(cache::History::label_of(run.stage))), source_path(), head.is_shared, head.cut.offset,
            memory_kb};
}

extern const Shortcut resume{.name = resume_name, .is_on_by_default = true, .make_hook = make_resume};

}  // namespace cudac::shortcuts
