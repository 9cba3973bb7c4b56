// Whole-store work. It touches only files with the names that cudac gives, and is safe beside running builds:
// to them a file that has gone is a miss.
#pragma once

#include <vector>

#include "cache/store.hpp"

namespace cudac::cache {

struct StoredEntry {
    EntryKind kind;
    Digest key;
    std::string path;
    std::uint64_t size = 0;
    std::int64_t used_ns = 0;
};

struct Removal {
    std::uint64_t entries = 0;
    std::uint64_t bytes = 0;
};

/// The least recently used first.
std::vector<StoredEntry> list_entries(const Store& store);

/// Removes the least recently used entries until at most `size` bytes are left, and what dead processes left.
Removal shrink(Store& store, std::uint64_t size);
Removal clear(Store& store);
/// Reads every entry, and removes the damaged ones.
Removal verify(Store& store);

/// Saves the counters, and trims if the store has grown past `max_size` and nobody else is trimming.
void close_store(Store& store, std::uint64_t max_size);

}  // namespace cudac::cache
