// The digests of files outside the scratch directory, each worked out as seldom as its stamp allows.
#pragma once

#include <mutex>

#include "cache/dependencies.hpp"
#include "cache/store.hpp"

namespace cudac::cache {

/// Files above this size, such as libcublasLt, would take longer to read than the link that uses them. Where their
/// stamp can be trusted, it alone stands for them.
constexpr std::uint64_t huge_file = 256U << 20U;

/// The stamp if any later change to the file would move it; otherwise a blank one, which matches no file.
os::Stamp trusted_stamp(const std::string& path, const os::Stamp& stamp, std::int64_t now_ns);

/// Its methods may be called from several threads.
class FileDigests {
  public:
    explicit FileDigests(Store& store) : store_(store) {}

    /// Nothing if the file cannot be read, or no longer has this stamp.
    std::optional<Digest> at(const std::string& path, const os::Stamp& stamp);
    /// Takes over the digest that an earlier build found, where the stamp vouches for it.
    void remember(const std::string& path, const FileDependency& file);

  private:
    Store& store_;
    std::mutex known_mutex_;
    std::mutex large_file_mutex_;
    std::map<std::string, FileDependency> known_;
};

}  // namespace cudac::cache
