// The local store: records under keys, and files under their digests. It knows nothing of what they mean.
// No method fails: a fault makes a read a miss and a write nothing, and is kept for the report.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "cache/packed_file.hpp"

namespace cudac::cache {

enum class EntryKind : char { manifest = 'm', note = 'n', file = 'f' };

constexpr std::uint64_t largest_record = 64U << 20U;
constexpr std::uint64_t largest_file = std::uint64_t{8} << 30U;

using Counters = std::map<std::string, std::uint64_t>;

class Store {
  public:
    /// With no directory it holds nothing.
    explicit Store(std::string directory) : directory_(std::move(directory)), root_(directory_ + "/v1") {}

    std::optional<std::string> read(EntryKind kind, const Digest& key);
    void write(EntryKind kind, const Digest& key, std::string_view bytes);

    /// It is read, so a damaged one counts as missing.
    bool has_file(const Digest& digest) {
        return get(EntryKind::file, digest, [](std::string_view) {});
    }
    bool put_file(const Digest& digest, const std::string& path);
    /// The destination is replaced only by a whole file with that digest.
    bool get_file(const Digest& digest, const std::string& destination, os::Access access);
    /// Takes in a packed file from elsewhere, if its content has that digest.
    bool adopt_file(const Digest& digest, const std::string& packed);

    /// Throws Failure if the entry is damaged.
    static void check(EntryKind kind, const Digest& key, const std::string& path, const os::Sink& content);

    /// Makes an empty file in a folder of the store.
    void leave_mark(const std::string& path);

    /// Empty if the store cannot be written to.
    std::string lock_path(const Digest& key);
    [[nodiscard]] std::string path_of(EntryKind kind, const Digest& key) const;
    [[nodiscard]] const std::string& directory() const { return directory_; }
    [[nodiscard]] const std::string& root() const { return root_; }

    void count(const std::string& name, std::uint64_t amount = 1);
    /// Adds this process's counts to the stored ones, and returns the sums. "bytes" is about the store's size.
    Counters save_counters();
    [[nodiscard]] Counters counters() const;
    /// All but the size.
    void zero_counters();
    /// After a scan of the whole store that started when the "bytes" counter was `counted`.
    void correct_size(std::uint64_t counted, std::uint64_t found);

    [[nodiscard]] std::string fault() const;
    /// After a fault: whether the store is there, and this user may not even read it.
    [[nodiscard]] bool is_closed_to_us() const;

  private:
    bool prepare(const std::string& folder);
    void make_folder(const std::string& folder) const;
    bool put_packed(const std::string& path, const Source& packed);
    bool put(EntryKind kind, const Digest& key, std::uint64_t size, const Source& content);
    bool get(EntryKind kind, const Digest& key, const os::Sink& content);
    void note_fault(const std::exception& error);

    std::string directory_;
    std::string root_;
    mutable std::mutex mutex_;
    Counters counts_;
    std::set<decltype(Digest::bytes)> stored_files_;
    std::string fault_;
};

constexpr std::string_view tag_file = "CACHEDIR.TAG";
constexpr std::string_view counters_file = "counters";
constexpr std::string_view outbox_folder = "unsent";  ///< Marks the keys whose upload did not finish.
constexpr std::string_view locks_folder = "locks";

}  // namespace cudac::cache
