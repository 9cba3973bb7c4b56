#include "cache/cache.hpp"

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
        if (older && !older->facts.same_inputs(result.facts)) kept.push_back(encoded);
    }
    return record::encode(kept);
}

}  // namespace

Manifest Cache::local_manifest(const Digest& key) { return read_manifest(store_.read(Shelf::manifest, key)); }

Lookup Cache::find(const Query& query) {
    auto local = search(query, local_manifest(query.key), false);
    if (local.result || !shared_ || query.reach == Reach::local) return local;
    auto foreign = search(query, read_manifest(shared_->read_manifest(query.key)), true);
    if (foreign.result) store_.count("results from the shared cache");
    return foreign.result || local.change.empty() ? foreign : local;
}

Lookup Cache::search(const Query& query, const Manifest& manifest, bool is_foreign) {
    Lookup lookup;
    for (const auto& encoded : manifest) {
        auto result = record::decode<Result>(encoded);
        if (!result || (is_foreign && !result->facts.forget_stamps())) continue;
        auto verdict = witness_.check(result->facts, query.search_path);
        const auto destinations = verdict.change.empty() ? query.destinations(*result) : std::nullopt;
        if (destinations && restore(*result, *destinations, query.reach)) {
            if (verdict.restamped || is_foreign)
                store_.write(Shelf::manifest, query.key, with_newest(local_manifest(query.key), *result));
            return {std::move(result), ""};
        }
        if (lookup.change.empty()) lookup.change = destinations ? "its result has left the cache" : verdict.change;
    }
    return lookup;
}

bool Cache::restore(const Result& result, const Words& destinations, Reach reach) {
    if (destinations.size() != result.files.size()) return false;
    for (std::size_t i = 0; i < destinations.size(); ++i) {
        const auto& file = result.files[i];
        const auto access = file.executable ? os::Access::executable : os::Access::usual;
        if (store_.get_file(file.digest, destinations[i], access)) continue;
        const bool fetched = shared_ && reach == Reach::shared && shared_->fetch_file(file.digest);
        if (!fetched || !store_.get_file(file.digest, destinations[i], access)) return false;
    }
    return true;
}

void Cache::remember(const Digest& key, Reach reach, const Result& result, const Words& paths) {
    for (std::size_t i = 0; i < paths.size(); ++i) {
        if (!store_.put_file(result.files[i].digest, paths[i])) return;
    }
    store_.write(Shelf::manifest, key, with_newest(local_manifest(key), result));
    if (!shared_ || reach == Reach::local || !shared_->is_writable()) return;
    auto portable = result;
    if (!portable.facts.forget_stamps()) return;
    for (const auto& file : result.files) {
        if (!shared_->send_file(file.digest)) return;
    }
    shared_->write_manifest(key, with_newest(read_manifest(shared_->read_manifest(key)), portable));
}

}  // namespace cudac::cache
