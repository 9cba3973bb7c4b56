#include "engine/stage_cache.hpp"

#include "support/record.hpp"

namespace cudac::engine {

Digest StageCache::digest_of_inputs(const plan::Stage& stage) const {
    os::Hasher inputs;
    for (const auto& argument : stage.arguments) {
        if (argument.use == plan::Use::input && !argument.is_optional)
            inputs.add(context_.workspace.describe(argument.value).digest);
    }
    return inputs.digest();
}

cache::Action StageCache::action_for(const plan::Stage& stage, const Digest& inputs) const {
    return {cache::Level::stage, fmt::format("{} {} {}", stage.kind->name, context_.source_of(stage), stage.arch),
            os::Hasher().add(context_.commands.of(stage)).add(inputs).digest(), context_.situation};
}

std::optional<launch::Draft> StageCache::find(const launch::Attempt& attempt) {
    const auto& stage = attempt.stage;
    if (!context_.cache.is_on() || !stage.kind->is_cached) return std::nullopt;
    auto& workspace = context_.workspace;
    const auto files = stage.outputs();
    const auto destinations = [&](const cache::Result& cached) -> std::optional<Words> {
        if (!launch::holds_stages(cached, 1) || cached.files.size() != files.size()) return std::nullopt;
        for (std::size_t i = 0; stage.guard && !attempt.is_early && i < files.size(); ++i) {
            if (files[i] == stage.guard->copy &&
                cached.files[i].digest != workspace.describe(stage.guard->awaited).digest)
                return std::nullopt;
        }
        return workspace.paths_of(files);
    };
    const auto action = action_for(stage, attempt.second_key ? attempt.second_key->inputs : digest_of_inputs(stage));
    auto lookup = context_.cache.find(action, destinations);
    if (lookup.race) races_.push_back(lookup.race);
    if (change_.empty()) change_ = lookup.change;
    if (!lookup.result) {
        // `ar` would add to a file that a failed lookup had left.
        workspace.remove(files);
        return std::nullopt;
    }
    workspace.note_restored(files, lookup.result->files);
    launch::Draft draft{.result = launch::take_stage(*lookup.result, 0),
                        .dependencies = std::move(lookup.result->dependencies)};
    draft.provenance = record::decode<launch::Provenance>(draft.result.provenance).value_or(launch::Provenance());
    draft.provenance.keys.push_back(context_.cache.key_of(action));
    return draft;
}

void StageCache::store(const launch::Attempt& attempt, launch::Draft& draft) {
    const auto& stage = attempt.stage;
    if (!stage.kind->is_cached) return;
    const auto put = [&](const Digest& inputs) {
        const auto action = action_for(stage, inputs);
        const auto files = stage.outputs();
        cache::Result stored{.dependencies = draft.dependencies};
        add_stage(stored, draft.result);
        for (const auto& file : files) stored.files.push_back(context_.workspace.describe(file));
        context_.cache.put(action, std::move(stored), context_.workspace.paths_of(files));
        draft.provenance.keys.push_back(context_.cache.key_of(action));
        draft.result.provenance = record::encode(draft.provenance);
    };
    // The second key goes first, so that the stage's own entry names it.
    if (attempt.second_key && attempt.second_key->is_sound(context_, attempt, draft)) put(attempt.second_key->inputs);
    put(digest_of_inputs(stage));
}

bool StageCache::is_asking_server() const {
    return !std::ranges::all_of(races_, [](const auto& race) { return race->is_answered(); });
}

bool StageCache::has_server_hit() const {
    return std::ranges::any_of(races_,
                               [](const auto& race) { return race->is_answered() && race->answer.get().is_hit; });
}

void StageCache::take_answers() {
    std::erase_if(races_, [&](const auto& race) {
        if (!race->is_answered()) return false;
        if (change_.empty()) change_ = race->answer.get().change;
        return true;
    });
}

}  // namespace cudac::engine
