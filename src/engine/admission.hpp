// One process's part in the ledger.
#pragma once

#include <list>

#include "engine/ledger.hpp"
#include "engine/scheduler.hpp"
#include "os/jobserver.hpp"

namespace cudac::engine {

struct Allowance {
    unsigned jobs = 1;
    /// If there is one, each stage but the first needs a token from it, and the count of idle cores does not matter.
    os::Jobserver* jobserver = nullptr;
    /// A stage of another cudac has started this one, which must not wait for that stage's memory.
    bool is_nested = false;
    std::function<void(const std::string&)> on_notice = [](const std::string&) {};
};

class Admission : public TokenPool {
  public:
    Admission(Machine& machine, Allowance allowance);
    ~Admission() override;
    Admission(const Admission&) = delete;
    Admission& operator=(const Admission&) = delete;

    /// A stage that is refused keeps its place in the queue while it asks again between calls of `renew`.
    Grant try_take(const Demand& demand, bool is_spare) override;
    /// Publishes what the running stages use, and tells one to yield if memory is short.
    void renew() override;
    void run_one_at_a_time() override { allowance_.jobs = 1; }
    [[nodiscard]] bool is_one_at_a_time() const override { return allowance_.jobs == 1; }

  private:
    class HeldToken;

    void update(const std::function<void(Ledger&)>& change);
    /// Each returns the obstacle, if there is one.
    std::string_view find_core(const Ledger& ledger, bool is_spare);
    std::string_view find_memory(Ledger& ledger, const os::Memory& memory);
    void return_spare_tokens();

    Machine& machine_;
    Allowance allowance_;
    unsigned cores_;
    Claim blank_;  ///< What all this process's claims have in common.
    std::list<std::pair<Claim, std::shared_ptr<Lease>>> running_;
    std::optional<Claim> waiting_;
    std::vector<char> borrowed_;  ///< From the jobserver.
    bool has_asked_ = false;
    bool has_released_ = false;
    std::int64_t renewed_ms_ = 0;
    std::int64_t busy_ms_;         ///< When a stage was last running.
    std::int64_t crowded_ms_ = 0;  ///< When a core was last refused.
};

}  // namespace cudac::engine
