#include "cache/action_cache.hpp"

#include "cache/keys.hpp"
#include "support/log.hpp"
#include "support/record.hpp"

namespace cudac::cache {
namespace {

Manifest read_manifest(const std::optional<std::string>& bytes) {
    return bytes ? record::decode<Manifest>(*bytes).value_or(Manifest()) : Manifest();
}

std::string with_newest(const Manifest& manifest, const Result& result) {
    // Enough to switch between a few branches, and few enough to read on every hit.
    constexpr std::size_t most_results = 6;
    Manifest kept{record::encode(result)};
    for (const auto& encoded : manifest) {
        if (kept.size() == most_results) break;
        const auto older = record::decode<Result>(encoded);
        if (older && !older->dependencies.same_inputs(result.dependencies)) kept.push_back(encoded);
    }
    return record::encode(kept);
}

}  // namespace

ActionCache::ActionCache(const std::string& directory, const os::Environment& environment, const Words& shortcuts)
    : base_key_(base_key(environment, shortcuts)), store_(directory), tracker_(store_, environment) {}

Digest ActionCache::key_of(const Action& action) const {
    return os::Hasher().add(base_key_).add(record::encode(action.level)).add(action.identity).digest();
}

bool ActionCache::is_shared(const Action& action) const {
    return shared_ && (action.level == Level::unit || action.level == Level::stage);
}

Lookup ActionCache::find(const Action& action, const Destinations& destinations) {
    const auto key = key_of(action);
    const auto stored = store_.read(EntryKind::manifest, key);
    const auto manifest = read_manifest(stored);
    auto lookup = search(action, destinations, manifest, false);
    const bool was_dropped = stored && manifest.empty();
    const bool asks_shared = !lookup.result && is_shared(action) && !was_dropped;
    if (asks_shared) {
        auto foreign = search(action, destinations, read_manifest(shared_->read_manifest(key)), true);
        if (foreign.result) store_.count("results from the shared cache");
        if (foreign.result || lookup.change.empty()) lookup = std::move(foreign);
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

Lookup ActionCache::search(const Action& action, const Destinations& destinations, const Manifest& manifest,
                           bool is_foreign) {
    Lookup lookup;
    for (const auto& encoded : manifest) {
        auto result = record::decode<Result>(encoded);
        if (!result || (is_foreign && !result->dependencies.forget_stamps())) continue;
        const auto verdict = tracker_.check(result->dependencies, action.situation);
        const auto paths = verdict.change.empty() ? destinations(*result) : std::nullopt;
        if (paths && restore(action, *result, *paths)) {
            if (verdict.restamped || is_foreign) put_locally(key_of(action), *result);
            observer_(result->dependencies);
            return {std::move(result), ""};
        }
        if (lookup.change.empty()) lookup.change = paths ? "its result has left the cache" : verdict.change;
    }
    return lookup;
}

bool ActionCache::restore(const Action& action, const Result& result, const Words& destinations) {
    if (destinations.size() != result.files.size()) return false;
    for (std::size_t i = 0; i < destinations.size(); ++i) {
        const auto& file = result.files[i];
        const auto access = file.executable ? os::Access::executable : os::Access::usual;
        if (store_.get_file(file.digest, destinations[i], access)) continue;
        const bool fetched = is_shared(action) && shared_->fetch_file(file.digest);
        if (!fetched || !store_.get_file(file.digest, destinations[i], access)) return false;
    }
    return true;
}

void ActionCache::put_locally(const Digest& key, const Result& result) {
    store_.write(EntryKind::manifest, key, with_newest(read_manifest(store_.read(EntryKind::manifest, key)), result));
}

void ActionCache::put(const Action& action, Result result, const Words& paths) {
    observer_(result.dependencies);
    for (std::size_t i = 0; i < paths.size(); ++i) {
        if (!store_.put_file(result.files[i].digest, paths[i])) return;
    }
    const auto key = key_of(action);
    result.label = action.label;
    put_locally(key, result);
    if (log::is_open()) log::debug("stored {}, key {:.16}", trim(action.label), key.hex());
    if (!is_shared(action) || !shared_->is_writable() || !result.dependencies.forget_stamps()) return;
    for (const auto& file : result.files) {
        if (!shared_->send_file(file.digest)) return;
    }
    shared_->write_manifest(key, with_newest(read_manifest(shared_->read_manifest(key)), result));
}

void ActionCache::drop(const Digest& key) {
    const auto no_results = record::encode(Manifest());
    store_.write(EntryKind::manifest, key, no_results);
    if (shared_ && shared_->is_writable() && shared_->read_manifest(key)) shared_->write_manifest(key, no_results);
}

}  // namespace cudac::cache
