#include "cache/action_cache.hpp"

#include "cache/keys.hpp"
#include "support/log.hpp"
#include "support/record.hpp"

namespace cudac::cache {

ActionCache::ActionCache(const std::string& directory, const os::Environment& environment, const Words& shortcuts)
    : base_key_(base_key(environment, shortcuts)), store_(directory), tracker_(store_, environment) {}

Digest ActionCache::key_of(const Action& action) const {
    return os::Hasher().add(base_key_).add(record::encode(action.level)).add(action.identity).digest();
}

bool ActionCache::is_shared(const Action& action) const {
    return shared_ && (action.level == Level::unit || action.level == Level::stage);
}

Lookup ActionCache::find(const Action& action, const Destinations& destinations, std::function<void()> on_delay) {
    const auto key = key_of(action);
    const auto stored = store_.read(EntryKind::manifest, key);
    const auto manifest = read_manifest(stored);
    auto lookup = search(action, destinations, manifest);
    const bool was_dropped = stored && manifest.empty();
    const bool asks_shared = !lookup.result && is_shared(action) && !was_dropped;
    if (const auto asking =
            asks_shared ? shared_->look_up(key, action.situation, action.level == Level::stage) : nullptr) {
        const auto answer =
            action.level == Level::stage ? std::nullopt : shared_->wait_for(*asking, std::move(on_delay));
        if (!answer)
            lookup.race = asking;
        else if (answer->is_hit)
            lookup = search(action, destinations, read_manifest(store_.read(EntryKind::manifest, key)));
        else if (lookup.change.empty())
            lookup = {std::nullopt, answer->change, answer->notes};
    }
    if (log::is_open()) {
        const auto miss = "miss: " + (lookup.change.empty() ? "no result has this key" : lookup.change);
        log::debug("lookup of {}, key {:.16}: {}", trim(action.label), key.hex(),
                   !lookup.result ? miss
                   : asks_shared  ? "hit in the shared cache"
                                  : "hit");
    }
    return lookup;
}

Lookup ActionCache::search(const Action& action, const Destinations& destinations, const Manifest& manifest) {
    Lookup lookup;
    for (const auto& encoded : manifest) {
        auto result = record::decode<Result>(encoded);
        if (!result) continue;
        const auto verdict = tracker_.check(result->dependencies, action.situation);
        const auto paths = verdict.change.empty() ? destinations(*result) : std::nullopt;
        if (paths && restore(*result, *paths)) {
            // A source's entry may serve several checkouts, whose own files each have other stamps. Reading a few of
            // those again costs less than writing the entry, and the call's own entry gets the new stamps anyway.
            constexpr std::size_t few_files = 8;
            if (verdict.restamped > (action.level == Level::unit ? few_files : 0))
                add_to_manifest(store_, key_of(action), *result);
            observer_(result->dependencies);
            return {std::move(result), ""};
        }
        if (lookup.change.empty())
            lookup = {std::nullopt, paths ? "its result has left the cache" : verdict.change, std::move(result->notes)};
    }
    return lookup;
}

bool ActionCache::restore(const Result& result, const Words& destinations) {
    if (destinations.size() != result.files.size()) return false;
    for (std::size_t i = 0; i < destinations.size(); ++i) {
        const auto& file = result.files[i];
        if (!store_.get_file(file.digest, destinations[i],
                             file.executable ? os::Access::executable : os::Access::usual))
            return false;
    }
    return true;
}

void ActionCache::put(const Action& action, Result result, const Words& paths) {
    observer_(result.dependencies);
    for (std::size_t i = 0; i < paths.size(); ++i) {
        if (!store_.put_file(result.files[i].digest, paths[i])) return;
    }
    const auto key = key_of(action);
    result.label = action.label;
    add_to_manifest(store_, key, result);
    if (log::is_open()) log::debug("stored {}, key {:.16}", trim(action.label), key.hex());
    if (is_shared(action)) shared_->upload(key, std::move(result), action.level == Level::stage);
}

void ActionCache::drop(const Digest& key) {
    if (shared_) shared_->drop(key);
    store_.write(EntryKind::manifest, key, record::encode(Manifest()));
}

}  // namespace cudac::cache
