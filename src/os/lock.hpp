// A lock between processes, which the kernel releases when its holder dies.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "os/descriptor.hpp"

namespace cudac::os {

/// The file exists only while the lock is held, or after a crash, and says who holds it.
class FileLock {
  public:
    /// Nothing if another holds it. Throws if the file cannot be made or locked at all.
    static std::optional<FileLock> try_take(const std::string& path);
    /// For locks that are only ever held for a moment.
    static FileLock take(const std::string& path);
    /// "process 12 on HOST".
    static std::string holder(const std::string& path);
    /// Whether that is a process of this machine that has been stopped, as by Ctrl-Z.
    static bool is_holder_suspended(const std::string& path);

    FileLock(FileLock&&) noexcept = default;
    FileLock& operator=(FileLock&& other) noexcept;
    ~FileLock();

  private:
    FileLock(std::string path, Descriptor file);

    std::string path_;
    Descriptor file_;
};

/// Changes a small file in place, one process at a time. Gives up, returning false, rather than wait long.
bool update_small_file(const std::string& path, const std::function<std::string(std::string_view)>& change);

}  // namespace cudac::os
