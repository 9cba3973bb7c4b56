// Tells when a file that a build read, or looked for in vain, has changed.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "os/directory_events.hpp"
#include "os/files.hpp"

namespace cudac::builder {

/// It goes by names, and not by open files, so that an editor may save by renaming. One thread may wait while others
/// add.
class Watcher {
  public:
    /// Whatever changes from now on makes the build that is about to start stale.
    void start_build();
    /// Names that the running build depends on.
    void add(const Words& paths);
    /// After a build that succeeded, and so has named all that it needs, the names of earlier builds are dropped.
    void forget_others();

    /// The name that changed, once the editor has done with it. Nothing if a signal arrives first.
    std::optional<std::string> wait_for_change();

  private:
    struct State {
        os::FileStatus status;
        bool is_current = true;
    };

    void listen_beside(const std::string& path, const os::FileStatus& status);
    std::optional<std::string> find_change();

    os::DirectoryEvents events_;
    std::mutex mutex_;
    std::int64_t build_start_ns_ = 0;
    std::map<std::string, State> files_;
    std::set<std::string> directories_;
    std::optional<std::string> changed_before_watched_;
};

}  // namespace cudac::builder
