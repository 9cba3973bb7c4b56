#include "execute/memory_admission.hpp"

#include <fmt/format.h>

#include <random>

#include "os/files.hpp"
#include "os/hasher.hpp"
#include "os/lock.hpp"
#include "os/resume.hpp"
#include "support/record.hpp"

namespace cudac::execute {

// Containers may share /tmp and repeat process ids, so a process is known by a random number.
MemoryAdmission::MemoryAdmission(bool is_nested, OnNotice on_notice)
    : is_nested_(is_nested),
      on_notice_(std::move(on_notice)),
      cores_(os::usable_cores()),
      identity_(std::random_device()()) {
    // Processes under different limits do not wait for each other.
    if (const auto directory = os::user_runtime_directory(); !directory.empty())
        file_ = fmt::format("{}/memory-1-{:.12}", directory, os::digest_of(os::memory().limit).hex());
}

MemoryAdmission::~MemoryAdmission() {
    waiting_.reset();
    if (next_serial_ > 0) update([](MemoryLedger&, std::int64_t) {});
}

bool MemoryAdmission::update(const std::function<void(MemoryLedger&, std::int64_t)>& change) {
    const auto rewrite = [&](std::string_view bytes) {
        const auto now_ms = os::wall_clock_ns() / 1'000'000;
        auto ledger = record::decode<MemoryLedger>(bytes).value_or(MemoryLedger());
        const auto publish = [&] {
            std::vector<Claim> own;
            for (auto& [claim, lease] : running_) {
                claim.used_kb = lease->used_kb;
                claim.can_yield = lease->can_yield && !lease->must_yield;
                own.push_back(claim);
            }
            if (waiting_) own.push_back(*waiting_);
            ledger.renew(identity_, std::move(own), now_ms);
        };
        publish();
        change(ledger, now_ms);
        publish();
        since_update_ = {};
        return record::encode(ledger);
    };
    if (os::update_small_file(file_, rewrite)) return true;
    // With no file, or with its lock held by a suspended process, go by this process's own stages.
    constexpr double patience_ms = 3000;
    if (os::is_file(file_) && since_update_.elapsed_ms() < patience_ms) return false;
    file_.clear();
    rewrite("");
    return true;
}

std::shared_ptr<MemoryLease> MemoryAdmission::try_admit(const Demand& demand, bool keeps_place) {
    std::shared_ptr<MemoryLease> lease;
    if (!running_.empty()) since_idle_ = {};
    const auto now_ms = os::wall_clock_ns() / 1'000'000;
    const auto since_ms = demand.since_ms > 0 ? demand.since_ms : waiting_ ? waiting_->since_ms : now_ms;
    waiting_ = {identity_, next_serial_++, demand.kind, demand.memory_kb, demand.is_guess, since_ms};
    update([&](MemoryLedger& ledger, std::int64_t now) {
        const auto memory = os::memory();
        if (!ledger.admits(*waiting_, memory, cores_) && !(is_nested_ && running_.empty())) {
            os::remove_heads_for_memory();
            explain_wait(ledger, memory, now);
            if (!keeps_place) waiting_.reset();
            return;
        }
        lease = std::make_shared<MemoryLease>();
        lease->since_ms = since_ms;
        lease->is_tight = ledger.is_tight(memory);
        waiting_->is_running = true;
        running_.emplace_back(*std::exchange(waiting_, std::nullopt), lease);
    });
    has_asked_ = true;
    return lease;
}

void MemoryAdmission::explain_wait(MemoryLedger& ledger, const os::Memory& memory, std::int64_t now_ms) {
    constexpr double long_wait_ms = 10'000;
    // Of the dozens of processes that may be waiting, one speaks for all.
    constexpr std::int64_t notice_interval_ms = 300'000;
    if (since_idle_.elapsed_ms() < long_wait_ms || std::abs(now_ms - ledger.last_notice_ms) < notice_interval_ms)
        return;
    ledger.last_notice_ms = now_ms;
    on_notice_(fmt::format("waiting for memory: {} MB are free; stages: {} running, {} waiting",
                           memory.available_kb / 1024, ledger.running(), ledger.claims.size() - ledger.running()));
}

void MemoryAdmission::release(const MemoryLease& lease) {
    std::erase_if(running_, [&](const auto& entry) { return entry.second.get() == &lease; });
    since_idle_ = {};
    has_released_ = true;
}

void MemoryAdmission::renew() {
    // With dozens of processes, looking often takes a noticeable share of the cores. Only tight memory calls for it.
    const bool is_tight =
        std::ranges::any_of(running_, [](const auto& entry) { return entry.second->is_tight.load(); });
    const double interval_ms = is_tight ? 30 : 250;
    const bool has_left_queue = !std::exchange(has_asked_, false) && std::exchange(waiting_, std::nullopt);
    const bool is_due = !running_.empty() && since_renewal_.elapsed_ms() > interval_ms;
    if (!std::exchange(has_released_, false) && !has_left_queue && !is_due) return;
    since_renewal_ = {};
    update([&](MemoryLedger& ledger, std::int64_t now_ms) {
        const auto memory = os::memory();
        // Waiting compilers give way before running stages do.
        const bool has_freed = is_short(memory) && os::remove_heads_for_memory();
        if (ledger.claims.size() < 2) return;
        const auto* youngest = is_short(memory) && !has_freed ? ledger.next_to_yield(now_ms) : nullptr;
        for (auto& [claim, lease] : running_) {
            lease->is_tight = ledger.is_tight(memory);
            if (youngest == nullptr || youngest->process != identity_ || youngest->serial != claim.serial) continue;
            lease->must_yield = true;
            ledger.last_yield_ms = now_ms;
        }
    });
}

}  // namespace cudac::execute
