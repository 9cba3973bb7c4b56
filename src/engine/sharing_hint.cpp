#include "engine/sharing_hint.hpp"

#include "os/path.hpp"

namespace cudac::engine {

std::string sharing_hint(GraphContext& context, std::size_t unit, const std::vector<std::size_t>& stages) {
    const auto& source = context.graph.units[unit].source;
    const auto text = context.cache.tracker().digest_now(source);
    if (!text) return "";
    os::Hasher hasher;
    hasher.add("last place").add(path::name(source)).add(*text);
    for (const auto& word : context.wordings.back()) {
        if (!contains(word, '/')) hasher.add(word);
    }
    const auto key = hasher.digest();
    auto& store = context.cache.store();
    const auto before = store.read(cache::EntryKind::note, key);
    if (before == context.working_directory) return "";
    store.write(cache::EntryKind::note, key, context.working_directory);
    if (!before || context.graph.has_sharing_settings) return "";

    bool needs_relocate = false;
    for (const auto index : stages) {
        const auto& traits = context.graph.stages[index].traits;
        if (traits.needs_real_paths) return "";
        needs_relocate = needs_relocate || traits.records_paths;
    }
    return fmt::format("; the same source was built in {}, and cache.base_dir{} lets checkouts share results", *before,
                       needs_relocate ? " with cache.relocate" : "");
}

}  // namespace cudac::engine
