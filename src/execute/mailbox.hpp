#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

namespace cudac::execute {

/// Lets other threads hand work to one thread, which then owns all the state.
class Mailbox {
  public:
    void post(std::function<void()> message) {
        const std::lock_guard lock(mutex_);
        messages_.push_back(std::move(message));
        arrived_.notify_one();
    }

    /// Runs what has been posted, after waiting at most this long for something.
    void handle(std::chrono::milliseconds patience) {
        std::unique_lock lock(mutex_);
        arrived_.wait_for(lock, patience, [&] { return !messages_.empty(); });
        const auto messages = std::exchange(messages_, {});
        lock.unlock();
        for (const auto& message : messages) message();
    }

  private:
    std::mutex mutex_;
    std::condition_variable arrived_;
    std::vector<std::function<void()>> messages_;
};

}  // namespace cudac::execute
