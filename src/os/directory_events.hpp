#pragma once

#include <string>

#include "os/descriptor.hpp"

namespace cudac::os {

/// Wakes a waiting thread when something happens in some directories. It may miss an event, as on a network file
/// system, so it only makes polling prompt.
class DirectoryEvents {
  public:
    DirectoryEvents();

    /// False if the directory cannot be watched.
    bool add(const std::string& directory);
    /// True if there has been an event since the last call. It waits for one at most this long.
    bool wait(int milliseconds);

  private:
    Descriptor queue_;
};

}  // namespace cudac::os
