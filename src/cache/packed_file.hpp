// The form of every file in the store, and of what travels to a shared one: a line that names the format and
// the key, then one zstd frame with its checksum.
#pragma once

#include <functional>

#include "os/io.hpp"

namespace cudac::cache {

/// Calls the sink with each piece of some content.
using Source = std::function<void(const os::Sink&)>;

inline std::string header_for(const Digest& key) { return "cudac 1 " + key.hex() + '\n'; }

void pack(const Digest& key, std::uint64_t size, const Source& content, const os::Sink& packed);

/// Throws Failure if the file is damaged, is another key's, or holds more than `limit` bytes.
/// The sink may have been given part of the content by then.
void unpack(const Digest& key, std::uint64_t limit, const Source& packed, const os::Sink& content);

}  // namespace cudac::cache
