#include "cache/maintenance.hpp"

#include "cache/outbox.hpp"
#include "os/lock.hpp"
#include "os/path.hpp"
#include "os/signals.hpp"
#include "support/error.hpp"

namespace cudac::cache {
namespace {

bool is_hex(std::string_view text, std::size_t length) {
    return text.size() == length && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

Words shards_of(const Store& store) {
    Words shards;
    for (const auto& name : os::list_directory(store.root())) {
        if (is_hex(name, 2)) shards.push_back(path::join(store.root(), name));
    }
    return shards;
}

void remove_leftovers(const Store& store) {
    constexpr std::int64_t hour_ns = 3'600'000'000'000;
    for (const auto& shard : shards_of(store)) {
        for (const auto& name : os::list_directory(shard)) {
            const auto file = path::join(shard, name);
            if (name.starts_with(os::temporary_prefix) &&
                os::status(file).stamp.modified_ns < os::wall_clock_ns() - hour_ns)
                os::remove_file(file);
        }
    }
    const auto outbox = path::join(store.root(), outbox_folder);
    for (const auto& name : os::list_directory(outbox)) {
        const auto key = Outbox::key_of(name);
        if (key && !os::is_file(store.path_of(EntryKind::manifest, *key))) os::remove_file(path::join(outbox, name));
    }
    const auto locks = path::join(store.root(), locks_folder);
    for (const auto& name : os::is_writable_directory(locks) ? os::list_directory(locks) : Words()) {
        // Taking a lock and letting it go removes its file.
        if (digest_from_hex(name)) os::FileLock::try_take(path::join(locks, name));
    }
}

template <typename Predicate>
Removal remove_where(Store& store, Predicate should_go) {
    const auto counted = store.counters()["bytes"];
    const auto entries = list_entries(store);
    std::uint64_t left = 0;
    for (const auto& entry : entries) left += entry.size;
    Removal removal;
    for (const auto& entry : entries) {
        os::throw_if_interrupted();
        if (!should_go(entry, left)) continue;
        if (!os::remove_file(entry.path) && os::name_exists(entry.path)) os::fail("remove", entry.path);
        left -= entry.size;
        ++removal.entries;
        removal.bytes += entry.size;
    }
    if (!entries.empty() || counted != 0) store.correct_size(counted, left);
    return removal;
}

}  // namespace

std::vector<StoredEntry> list_entries(const Store& store) {
    std::vector<StoredEntry> entries;
    for (const auto& shard : shards_of(store)) {
        for (const auto& name : os::list_directory(shard)) {
            const auto key = digest_from_hex(path::stem(name));
            if (!key || !is_one_of(path::extension(name), {".m", ".n", ".f"})) continue;
            auto file = path::join(shard, name);
            const auto status = os::status(file);
            if (status.type != os::FileType::regular) continue;
            entries.push_back({static_cast<EntryKind>(name.back()), *key, std::move(file), status.stamp.size,
                               status.stamp.modified_ns});
        }
    }
    std::sort(entries.begin(), entries.end(),
              [](const auto& left, const auto& right) { return left.used_ns < right.used_ns; });
    return entries;
}

Removal shrink(Store& store, std::uint64_t size) {
    remove_leftovers(store);
    return remove_where(store, [&](const StoredEntry&, std::uint64_t left) { return left > size; });
}

Removal clear(Store& store) {
    remove_leftovers(store);
    const auto removal = remove_where(store, [](const StoredEntry&, std::uint64_t) { return true; });
    if (os::is_file(path::join(store.root(), tag_file))) os::remove_file(path::join(store.root(), counters_file));
    return removal;
}

Removal verify(Store& store) {
    return remove_where(store, [](const StoredEntry& entry, std::uint64_t) {
        try {
            Store::check(entry.kind, entry.key, entry.path, [](std::string_view) {});
            return false;
        } catch (const Failure&) {
            return true;
        }
    });
}

void close_store(Store& store, std::uint64_t max_size) {
    if (store.save_counters()["bytes"] <= max_size || max_size == 0) return;
    try {
        // Going well below the limit keeps the scans rare.
        if (const auto lock = os::FileLock::try_take(store.lock_path(os::digest_of("trim"))))
            shrink(store, max_size / 5 * 4);
    } catch (const Failure&) {
        return;
    }
}

}  // namespace cudac::cache
