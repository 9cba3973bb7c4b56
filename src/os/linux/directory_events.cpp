#include "os/directory_events.hpp"

#include <poll.h>
#include <sys/inotify.h>

#include <array>

namespace cudac::os {

DirectoryEvents::DirectoryEvents() : queue_(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {}

bool DirectoryEvents::add(const std::string& directory) {
    return ::inotify_add_watch(queue_.number(), directory.c_str(),
                               IN_CLOSE_WRITE | IN_MOVE | IN_CREATE | IN_DELETE | IN_ATTRIB | IN_ONLYDIR) >= 0;
}

bool DirectoryEvents::wait(int milliseconds) {
    pollfd wanted{queue_.number(), POLLIN, 0};
    if (::poll(&wanted, 1, milliseconds) <= 0) return false;
    for (std::array<char, 4096> events{}; read_some(queue_.number(), events) > 0;) continue;
    return true;
}

}  // namespace cudac::os
