// Here the caller's polling does all the work.
#include "os/directory_events.hpp"

#include <chrono>
#include <thread>

namespace cudac::os {

DirectoryEvents::DirectoryEvents() = default;

bool DirectoryEvents::add(const std::string& /*directory*/) { return static_cast<bool>(queue_); }

bool DirectoryEvents::wait(int milliseconds) {
    std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
    return !queue_;
}

}  // namespace cudac::os
