#include "cache/result.hpp"

namespace cudac::cache {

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

void add_to_manifest(Store& store, const Digest& key, const Result& result) {
    store.write(EntryKind::manifest, key, with_newest(read_manifest(store.read(EntryKind::manifest, key)), result));
}

}  // namespace cudac::cache
