// All that the engine knows of the machine: its clock, cores, memory and threads, and the file that holds the ledger.
// Tests and the simulator pass in one whose time is simulated.
#pragma once

#include <functional>
#include <memory>
#include <thread>

#include "os/machine.hpp"
#include "support/stopwatch.hpp"

namespace cudac::engine {

class Machine {
  public:
    virtual ~Machine() = default;

    /// The same in all processes.
    [[nodiscard]] virtual std::int64_t now_ms() const = 0;
    /// Since the call began.
    [[nodiscard]] virtual double elapsed_ms() const = 0;

    [[nodiscard]] virtual unsigned cores() const = 0;
    /// The same in all processes that may use the same cores.
    [[nodiscard]] virtual std::uint64_t identity_of_cores() const = 0;
    [[nodiscard]] virtual os::Memory memory() const = 0;
    /// Whether the kernel has killed any process for memory since the graph started.
    [[nodiscard]] virtual bool has_killed_for_memory() const = 0;
    /// Gives up memory that only saves time. False if there was none.
    virtual bool free_memory() = 0;
    /// Changes the ledger's bytes, one process at a time. False if it cannot be had just now.
    virtual bool update_ledger(const std::function<std::string(std::string_view)>& change) = 0;

    virtual std::thread start_thread(std::function<void()> work) = 0;
    /// Returns after that long, or once `wake` has been called since it last returned. One thread waits at a time.
    virtual void wait(unsigned ms) = 0;
    virtual void wake() = 0;
};

std::unique_ptr<Machine> make_real_machine(const Stopwatch& since_call, std::function<bool()> free_memory);

}  // namespace cudac::engine
