// One process's part in the memory ledger.
#pragma once

#include <functional>
#include <list>
#include <optional>

#include "execute/job.hpp"
#include "execute/memory_ledger.hpp"
#include "support/stopwatch.hpp"

namespace cudac::execute {

class MemoryAdmission {
  public:
    using OnNotice = std::function<void(const std::string&)>;

    /// A cudac that a stage of another has started must not wait for that stage: it `is_nested`, and may always run
    /// one.
    MemoryAdmission(bool is_nested, OnNotice on_notice);
    ~MemoryAdmission();
    MemoryAdmission(const MemoryAdmission&) = delete;
    MemoryAdmission& operator=(const MemoryAdmission&) = delete;

    /// Null if the stage must wait. It keeps its place in the queue while it asks again between calls of `renew`.
    std::shared_ptr<MemoryLease> try_admit(const Demand& demand, bool keeps_place);
    void release(const MemoryLease& lease);
    /// Publishes what the running stages use, and tells one to yield if memory is short. Call it several times a
    /// second.
    void renew();

  private:
    /// False if the ledger cannot be had just now.
    bool update(const std::function<void(MemoryLedger&, std::int64_t now_ms)>& change);
    void explain_wait(MemoryLedger& ledger, const os::Memory& memory, std::int64_t now_ms);

    bool is_nested_;
    OnNotice on_notice_;
    std::string file_;
    unsigned cores_;
    std::uint64_t identity_;
    std::uint64_t next_serial_ = 0;
    std::list<std::pair<Claim, std::shared_ptr<MemoryLease>>> running_;
    std::optional<Claim> waiting_;
    bool has_asked_ = false;
    bool has_released_ = false;
    Stopwatch since_update_;
    Stopwatch since_renewal_;
    Stopwatch since_idle_;
};

}  // namespace cudac::execute
