#include "cache/file_digests.hpp"

#include "os/file_system.hpp"
#include "support/record.hpp"

namespace cudac::cache {

os::Stamp trusted_stamp(const std::string& path, const os::Stamp& stamp, std::int64_t now_ns) {
    return stamp.settled(now_ns) && !os::may_have_pinned_times(path, stamp) ? stamp : os::Stamp();
}

void FileDigests::remember(const std::string& path, const FileDependency& file) {
    if (!file.digest || file.stamp == os::Stamp() || !os::does_stamp_follow_content(path, file.stamp)) return;
    const std::lock_guard lock(known_mutex_);
    known_.try_emplace(path, file);
}

std::optional<Digest> FileDigests::at(const std::string& path, const os::Stamp& stamp) {
    // The digests of files above this size, mostly tools, are kept in the store under their stamps.
    constexpr std::uint64_t large_file = 1U << 20U;
    const bool is_large = stamp.size > large_file;
    std::unique_lock one_at_a_time(large_file_mutex_, std::defer_lock);
    const auto find_known = [&]() -> std::optional<Digest> {
        const std::lock_guard lock(known_mutex_);
        const auto found = known_.find(path);
        return found != known_.end() && found->second.stamp == stamp ? found->second.digest : std::nullopt;
    };
    auto digest = find_known();
    if (!digest && is_large) {
        one_at_a_time.lock();
        digest = find_known();
    }
    if (digest) return digest;

    const auto now_ns = os::file_clock_ns();
    const bool is_stored =
        is_large && trusted_stamp(path, stamp, now_ns) == stamp && os::does_stamp_follow_content(path, stamp);
    const auto key =
        is_stored ? os::Hasher().add("digest of a written file").add(record::encode(stamp)).digest() : Digest();
    if (is_stored) digest = record::decode<Digest>(store_.read(EntryKind::note, key).value_or(""));
    if (!digest) {
        try {
            os::write_back(path);
            digest = os::digest_of_file(path);
        } catch (const Failure&) {
            return std::nullopt;
        }
        if (os::status(path).stamp != stamp) return std::nullopt;
        if (is_stored) store_.write(EntryKind::note, key, record::encode(*digest));
    }
    const std::lock_guard lock(known_mutex_);
    if (stamp.settled(now_ns)) known_[path] = {stamp, digest};
    return digest;
}

}  // namespace cudac::cache
