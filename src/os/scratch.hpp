// Temporary directories, and clearing away those whose process was killed.
#pragma once

#include <string>

#include "os/descriptor.hpp"
#include "os/files.hpp"

namespace cudac::os {

class TemporaryDirectory {
  public:
    /// In `parent`, or in the system's place if that is empty or unusable.
    explicit TemporaryDirectory(const std::string& parent);
    ~TemporaryDirectory() { remove_tree(path_); }
    TemporaryDirectory(const TemporaryDirectory&) = delete;
    TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;

    [[nodiscard]] const std::string& path() const { return path_; }

  private:
    std::string path_;
    Descriptor lock_;  ///< Shows other processes that the directory is in use.
};

/// Removes this user's temporary directories in `parent` that no process holds any more.
void remove_abandoned_directories(const std::string& parent);

}  // namespace cudac::os
