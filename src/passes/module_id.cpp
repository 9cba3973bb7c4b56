#include "passes/module_id.hpp"

#include "plan/module_id.hpp"

namespace cudac::passes {
namespace {

Digest last_id_key(const launch::Site& site, const plan::Stage& stage) {
    return os::Hasher()
        .add("module id")
        .add(site.working_directory)
        .add(site.source_of(stage))
        .add(stage.seed)
        .digest();
}

bool makes_seeded_id(const plan::Stage& stage) {
    return !stage.seed.empty() && stage.find(plan::Use::output, plan::Role::module_id) != nullptr;
}

bool exports_id(const launch::Site& site, const plan::Stage& stage) {
    const auto input = stage.file(plan::Use::input, plan::Role::preprocessed);
    return !input.empty() && plan::exports_module_id(stage, os::MappedFile(site.workspace.path_of(input)).bytes());
}

void choose_seed(const launch::Site& site, launch::Attempt& attempt) {
    const auto& stage = attempt.stage;
    if (!makes_seeded_id(stage)) return;
    // An id that is not random needs no seed of its own, and the command then stays the same from edit to edit.
    if (stage.is(plan::kinds::cudafe) && stage.may_guess && !last_module_id(site, stage).empty()) return;
    if (exports_id(site, stage))
        plan::make_seed_unique(attempt.command, site.graph,
                               site.workspace.describe(stage.file(plan::Use::input, plan::Role::preprocessed)).digest);
}

engine::Expansion check_id(const launch::Site& site, launch::Attempt& attempt, launch::Draft& draft) {
    const auto& stage = attempt.stage;
    if (!makes_seeded_id(stage) || draft.result.status != launch::Status::ran) return {};
    const auto id =
        os::read_file_or_nothing(site.workspace.path_of(stage.file(plan::Use::output, plan::Role::module_id)));
    const bool is_random = plan::is_random(id, attempt.command);
    if (const auto kept = is_random ? "" : id; stage.is(plan::kinds::cudafe) && kept != last_module_id(site, stage))
        site.cache.store().write(cache::EntryKind::note, last_id_key(site, stage), kept);
    if (!is_random) return {};
    const auto seed = attempt.command.option_value(plan::seed_option);
    draft.provenance.random_seed = seed;
    if (!exports_id(site, stage)) return {};
    // An object with another name must not get this id from the cache.
    draft.dependencies.circumstances[cache::Circumstance::output_paths] = *site.situation.output_paths;
    if (!stage.may_guess || seed.empty() || seed != stage.option_value(plan::seed_option)) return {};
    auto plain = stage;
    plain.may_guess = false;
    return {plain};
}

}  // namespace

std::string last_module_id(const launch::Site& site, const plan::Stage& stage) {
    return site.cache.store().read(cache::EntryKind::note, last_id_key(site, stage)).value_or("");
}

extern const engine::Pass distinct_module_ids{.name = "module ids", .prepare = choose_seed, .review = check_id};

}  // namespace cudac::passes
