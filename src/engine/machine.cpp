#include "engine/machine.hpp"

#include <fmt/format.h>

#include <condition_variable>
#include <mutex>

#include "os/files.hpp"
#include "os/hasher.hpp"
#include "os/lock.hpp"

namespace cudac::engine {
namespace {

class RealMachine : public Machine {
  public:
    RealMachine(const Stopwatch& since_call, std::function<bool()> free_memory)
        : since_call_(since_call), free_memory_(std::move(free_memory)) {
        // Processes under different limits on memory do not wait for each other.
        if (const auto directory = os::user_runtime_directory(); !directory.empty())
            ledger_ = fmt::format("{}/ledger-1-{:.12}", directory, os::digest_of(os::memory().limit).hex());
    }

    [[nodiscard]] std::int64_t now_ms() const override { return os::wall_clock_ns() / 1'000'000; }
    [[nodiscard]] double elapsed_ms() const override { return since_call_.elapsed_ms(); }
    [[nodiscard]] unsigned cores() const override { return os::usable_cores(); }
    [[nodiscard]] std::uint64_t identity_of_cores() const override {
        return std::hash<std::string>()(os::affinity_identity());
    }
    [[nodiscard]] os::Memory memory() const override { return os::memory(); }
    [[nodiscard]] bool has_killed_for_memory() const override { return os::out_of_memory_kills() > earlier_kills_; }
    bool free_memory() override { return free_memory_(); }

    bool update_ledger(const std::function<std::string(std::string_view)>& change) override {
        constexpr double patience_ms = 3000;
        if (os::update_small_file(ledger_, change)) {
            since_update_ = {};
            return true;
        }
        if (os::is_file(ledger_) && since_update_.elapsed_ms() < patience_ms) return false;
        // With no file, or with its lock held by a suspended process, go by this process's own stages.
        ledger_.clear();
        change("");
        return true;
    }

    std::thread start_thread(std::function<void()> work) override { return std::thread(std::move(work)); }

    void wait(unsigned ms) override {
        std::unique_lock lock(mutex_);
        woken_.wait_for(lock, std::chrono::milliseconds(ms), [&] { return is_woken_; });
        is_woken_ = false;
    }

    void wake() override {
        const std::lock_guard lock(mutex_);
        is_woken_ = true;
        woken_.notify_one();
    }

  private:
    const Stopwatch& since_call_;
    std::function<bool()> free_memory_;
    std::uint64_t earlier_kills_ = os::out_of_memory_kills();
    std::string ledger_;
    Stopwatch since_update_;
    std::mutex mutex_;
    std::condition_variable woken_;
    bool is_woken_ = false;
};

}  // namespace

std::unique_ptr<Machine> make_real_machine(const Stopwatch& since_call, std::function<bool()> free_memory) {
    return std::make_unique<RealMachine>(since_call, std::move(free_memory));
}

}  // namespace cudac::engine
