#include "simulation.hpp"

#include <algorithm>

namespace cudac::simulator {

class Simulation::View : public engine::Machine {
  public:
    explicit View(Simulation& whole) : whole_(whole) {}

    [[nodiscard]] std::int64_t now_ms() const override {
        constexpr std::int64_t some_date_ms = 1'000'000'000;
        return some_date_ms + static_cast<std::int64_t>(whole_.now_ms_);
    }
    [[nodiscard]] double elapsed_ms() const override { return whole_.now_ms_; }
    [[nodiscard]] unsigned cores() const override { return whole_.cores; }
    [[nodiscard]] std::uint64_t identity_of_cores() const override { return 1; }
    [[nodiscard]] os::Memory memory() const override {
        return {whole_.memory_kb - std::min(whole_.used_kb, whole_.memory_kb), whole_.memory_kb};
    }
    [[nodiscard]] bool has_killed_for_memory() const override { return whole_.has_killed_for_memory; }
    bool free_memory() override { return false; }
    bool update_ledger(const std::function<std::string(std::string_view)>& change) override {
        whole_.ledger_ = change(whole_.ledger_);
        return true;
    }
    std::thread start_thread(std::function<void()> work) override { return whole_.start_thread(std::move(work)); }

    void wait(unsigned ms) override {
        waiter_ = whole_.awake_;
        if (!is_woken_) whole_.sleep(ms);
        waiter_ = nullptr;
        is_woken_ = false;
    }

    void wake() override {
        is_woken_ = true;
        if (waiter_ != nullptr) waiter_->due_ms = whole_.now_ms_;
    }

  private:
    Simulation& whole_;
    Thread* waiter_ = nullptr;
    bool is_woken_ = false;
};

std::unique_ptr<engine::Machine> Simulation::make_machine() { return std::make_unique<View>(*this); }

void Simulation::run(const std::vector<std::function<void()>>& processes) {
    std::vector<std::thread> started;
    started.reserve(processes.size());
    for (const auto& process : processes) started.push_back(start_thread(process));
    {
        const std::lock_guard lock(mutex_);
        wake_next();
    }
    for (auto& thread : started) thread.join();
}

std::thread Simulation::start_thread(std::function<void()> work) {
    const std::lock_guard starting(mutex_);
    const auto self = threads_.emplace(threads_.end());
    self->due_ms = now_ms_;
    return std::thread([this, self, work = std::move(work)] {
        std::unique_lock lock(mutex_);
        self->turn.wait(lock, [&] { return awake_ == &*self; });
        lock.unlock();
        work();
        lock.lock();
        threads_.erase(self);
        wake_next();
    });
}

void Simulation::sleep(double ms) {
    std::unique_lock lock(mutex_);
    auto* self = awake_;
    self->due_ms = now_ms_ + ms;
    wake_next();
    self->turn.wait(lock, [&] { return awake_ == self; });
}

void Simulation::wake_next() {
    awake_ = threads_.empty() ? nullptr : &*std::ranges::min_element(threads_, {}, &Thread::due_ms);
    if (awake_ == nullptr) return;
    now_ms_ = awake_->due_ms;
    awake_->turn.notify_one();
}

}  // namespace cudac::simulator
