#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace cudac {

/// Runs tasks in order, on threads that start as they are needed. Tasks must not throw.
class TaskPool {
  public:
    explicit TaskPool(std::size_t most_threads) : most_threads_(most_threads) {}

    void add(std::function<void()> task) {
        const std::lock_guard lock(mutex_);
        if (unfinished_ >= threads_.size() && threads_.size() < most_threads_)
            threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
        queue_.push_back(std::move(task));
        ++unfinished_;
        changed_.notify_all();
    }

    /// True if every task has ended, within this time.
    bool wait(std::chrono::milliseconds longest) {
        std::unique_lock lock(mutex_);
        return changed_.wait_for(lock, longest, [&] { return unfinished_ == 0; });
    }

  private:
    void work(const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        while (changed_.wait(lock, stop, [&] { return !queue_.empty(); }) && !stop.stop_requested()) {
            const auto task = std::move(queue_.front());
            queue_.pop_front();
            lock.unlock();
            task();
            lock.lock();
            --unfinished_;
            changed_.notify_all();
        }
    }

    std::size_t most_threads_;
    std::mutex mutex_;
    std::condition_variable_any changed_;
    std::deque<std::function<void()>> queue_;
    std::size_t unfinished_ = 0;
    // The threads come last, so that they are joined before what they use is gone.
    std::vector<std::jthread> threads_;
};

}  // namespace cudac
