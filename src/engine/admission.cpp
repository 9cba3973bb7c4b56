#include "engine/admission.hpp"

#include <fmt/format.h>

#include <random>

#include "support/record.hpp"

namespace cudac::engine {

class Admission::HeldToken : public Token {
  public:
    explicit HeldToken(Admission& owner) : owner_(owner) {}
    ~HeldToken() override {
        std::erase_if(owner_.running_, [&](const auto& entry) { return entry.second == lease; });
        owner_.busy_ms_ = owner_.machine_.now_ms();
        owner_.has_released_ = true;
        owner_.return_spare_tokens();
    }
    HeldToken(const HeldToken&) = delete;
    HeldToken& operator=(const HeldToken&) = delete;

  private:
    Admission& owner_;
};

// Containers may share /tmp and repeat process ids, so a process is known by a random number.
Admission::Admission(Machine& machine, Allowance allowance)
    : machine_(machine),
      allowance_(std::move(allowance)),
      cores_(machine.cores()),
      blank_{.process = std::random_device()(),
             .cores = machine.identity_of_cores(),
             .jobserver = allowance_.jobserver == nullptr ? 0 : allowance_.jobserver->identity,
             .is_nested = allowance_.is_nested},
      busy_ms_(machine.now_ms()) {}

Admission::~Admission() {
    waiting_.reset();
    if (blank_.serial > 0) update([](Ledger&) {});
}

void Admission::update(const std::function<void(Ledger&)>& change) {
    machine_.update_ledger([&](std::string_view bytes) {
        const auto now_ms = machine_.now_ms();
        auto ledger = record::decode<Ledger>(bytes).value_or(Ledger());
        const auto publish = [&] {
            std::vector<Claim> own;
            for (auto& [claim, lease] : running_) {
                claim.used_kb = lease->used_kb;
                claim.can_yield = lease->can_yield && !lease->must_yield;
                own.push_back(claim);
            }
            if (waiting_) own.push_back(*waiting_);
            ledger.renew(blank_.process, std::move(own), now_ms);
        };
        publish();
        change(ledger);
        publish();
        return record::encode(ledger);
    });
}

TokenPool::Grant Admission::try_take(const Demand& demand, bool is_spare) {
    if (running_.size() >= allowance_.jobs) return {nullptr, "as many stages are running as the setting `jobs` allows"};
    auto claim = blank_;
    claim.serial = blank_.serial++;
    claim.kind = demand.kind;
    claim.chain_ms = demand.chain_ms;
    claim.expected_kb = demand.memory_kb;
    claim.is_guess = demand.is_guess;
    claim.renewed_ms = machine_.now_ms();
    const bool has_place = waiting_ && waiting_->state == Claim::State::wants_memory;
    claim.since_ms = demand.since_ms > 0 ? demand.since_ms : has_place ? waiting_->since_ms : claim.renewed_ms;
    waiting_ = std::move(claim);
    has_asked_ = true;

    Grant grant{nullptr, "another process is writing the ledger"};
    update([&](Ledger& ledger) {
        if (grant.obstacle = running_.empty() ? "" : find_core(ledger, is_spare); !grant.obstacle.empty()) {
            waiting_->state = Claim::State::wants_core;
            if (is_spare) waiting_.reset();
            return;
        }
        const auto memory = machine_.memory();
        if (grant.obstacle = find_memory(ledger, memory); !grant.obstacle.empty()) {
            // A process that has a stage running keeps no place in the queue, ahead of those that have none.
            if (is_spare || !running_.empty()) waiting_.reset();
            return;
        }
        grant.token = std::make_unique<HeldToken>(*this);
        grant.token->lease->since_ms = waiting_->since_ms;
        grant.token->lease->is_tight = ledger.is_tight(memory);
        waiting_->state = Claim::State::running;
        running_.emplace_back(*std::exchange(waiting_, std::nullopt), grant.token->lease);
    });
    return_spare_tokens();
    return grant;
}

std::string_view Admission::find_core(const Ledger& ledger, bool is_spare) {
    constexpr std::int64_t longest_gap_ms = 200;
    const auto crowded = [&](std::string_view obstacle) {
        crowded_ms_ = machine_.now_ms();
        return obstacle;
    };
    const auto ahead = ledger.ahead_for_core(*waiting_);
    const auto busy = ledger.busy_cores(*waiting_);
    const auto cores = std::max(cores_, allowance_.jobs);
    if (allowance_.jobserver == nullptr && busy >= cores) return crowded("cudac processes are using every core");
    if (allowance_.jobserver == nullptr ? busy + ahead >= cores : ahead > 0)
        return crowded("a longer chain of stages is waiting for a core");
    if (allowance_.jobserver != nullptr) {
        const auto token = allowance_.jobserver->try_take();
        if (!token) return crowded("make's jobserver has no token");
        borrowed_.push_back(*token);
    }
    if (is_spare && machine_.now_ms() - crowded_ms_ < longest_gap_ms)
        return "the idle core may only be between two stages of another process";
    return {};
}

std::string_view Admission::find_memory(Ledger& ledger, const os::Memory& memory) {
    constexpr std::int64_t long_wait_ms = 10'000;
    // Of the dozens of processes that may be waiting, one speaks for all.
    constexpr std::int64_t notice_interval_ms = 300'000;
    if (ledger.has_memory_for(*waiting_, memory, cores_) || (allowance_.is_nested && running_.empty())) return {};
    machine_.free_memory();
    if (const auto now_ms = machine_.now_ms(); running_.empty() && now_ms - busy_ms_ >= long_wait_ms &&
                                               std::abs(now_ms - ledger.last_notice_ms) >= notice_interval_ms) {
        ledger.last_notice_ms = now_ms;
        allowance_.on_notice(fmt::format("waiting for memory: {} MB are free; stages: {} running, {} waiting",
                                         memory.available_kb / 1024, ledger.count(Claim::State::running),
                                         ledger.count(Claim::State::wants_memory)));
    }
    return "there is not enough free memory";
}

void Admission::return_spare_tokens() {
    for (; !borrowed_.empty() && borrowed_.size() >= running_.size(); borrowed_.pop_back())
        allowance_.jobserver->give_back(borrowed_.back());
}

void Admission::renew() {
    // With dozens of processes, looking often takes a noticeable share of the cores. Only tight memory calls for it.
    const bool is_tight =
        std::ranges::any_of(running_, [](const auto& entry) { return entry.second->is_tight.load(); });
    const auto now_ms = machine_.now_ms();
    const bool has_left_queue = !std::exchange(has_asked_, false) && std::exchange(waiting_, std::nullopt);
    const bool is_due = !running_.empty() && std::abs(now_ms - renewed_ms_) > (is_tight ? 30 : 250);
    if (!std::exchange(has_released_, false) && !has_left_queue && !is_due) return;
    renewed_ms_ = now_ms;
    update([&](Ledger& ledger) {
        const auto memory = machine_.memory();
        // Snapshots give way before running stages do.
        const bool has_freed = is_short(memory) && machine_.free_memory();
        if (ledger.claims.size() < 2) return;
        const auto* youngest = is_short(memory) && !has_freed ? ledger.next_to_yield(now_ms) : nullptr;
        for (auto& [claim, lease] : running_) {
            lease->is_tight = ledger.is_tight(memory);
            if (youngest == nullptr || youngest->process != claim.process || youngest->serial != claim.serial) continue;
            lease->must_yield = true;
            ledger.last_yield_ms = now_ms;
        }
    });
}

}  // namespace cudac::engine
