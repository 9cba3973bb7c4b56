// A machine whose time is simulated, on which the real engine runs with a fake launcher.
//
// Each process and each job has a real thread, but only one of them is awake at any moment. When it sleeps, the clock
// jumps to the next thread's time. So a run takes next to no real time, and always goes the same way.
#pragma once

#include <condition_variable>
#include <list>
#include <mutex>

#include "engine/machine.hpp"

namespace cudac::simulator {

class Simulation {
  public:
    /// Runs each on a thread of its own, and returns when all have ended.
    void run(const std::vector<std::function<void()>>& processes);
    /// One process's view of this machine.
    std::unique_ptr<engine::Machine> make_machine();

    [[nodiscard]] double now_ms() const { return now_ms_; }
    void sleep(double ms);

    unsigned cores = 2;
    std::uint64_t memory_kb = std::uint64_t{1} << 30U;
    unsigned running_tools = 0;
    std::uint64_t used_kb = 0;
    std::uint64_t peak_kb = 0;
    bool has_killed_for_memory = false;

  private:
    class View;
    struct Thread {
        double due_ms = 0;
        std::condition_variable turn = {};
    };

    std::thread start_thread(std::function<void()> work);
    void wake_next();

    std::mutex mutex_;
    std::list<Thread> threads_;
    Thread* awake_ = nullptr;
    double now_ms_ = 0;
    std::string ledger_;
};

}  // namespace cudac::simulator
