// What the scheduler knows of a piece of work, and what that work can tell it. Nothing here names a tool.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <stop_token>

#include "support/text.hpp"

namespace cudac::engine {

using JobId = std::size_t;

enum class Need : std::uint8_t {
    nothing,     ///< It is too slight to be counted against any limit.
    core,        ///< Or a place on another machine.
    spare_core,  ///< It may prove needless, so it takes only a core that no other job wants. It ends with the job that
                 ///< added it.
};

struct Demand {
    std::uint64_t memory_kb = 0;
    bool can_travel = false;
    std::string kind = {};  ///< Jobs of one kind tend to need alike.
    bool is_guess = false;
    unsigned most_cores = 1;
    std::uint64_t chain_ms = 0;  ///< Like the job's, but with the size of its inputs known. Other processes see this.
    std::int64_t since_ms = 0;   ///< For a job that has given way: when it first asked for memory.
};

/// What a running job and whoever shares out the machine tell each other.
struct Lease {
    std::atomic<std::uint64_t> used_kb = 0;
    std::atomic<bool> can_yield = true;  ///< The job could be ended, and run again later.
    std::atomic<bool> must_yield = false;
    std::atomic<bool> is_tight = false;  ///< It may well be asked to.
    std::int64_t since_ms = 0;
    unsigned cores = 1;  ///< How many threads the job may have.
};

enum class Outcome : std::uint8_t {
    succeeded,
    completed_group,  ///< It succeeded, and the other jobs of its group are needless.
    failed,
    cancelled,
    run_again,
    run_again_here,   ///< Running it on another machine came to nothing.
    run_again_later,  ///< It gave way, since memory was short.
    run_again_alone,  ///< It failed for want of memory. If it was alone already, it counts as failed.
};

struct Job;

/// A running job's line to the scheduler. A job never waits for another: it adds one that has the file as an input.
class JobControl {
  public:
    virtual ~JobControl() = default;

    [[nodiscard]] virtual bool is_remote() const = 0;
    [[nodiscard]] virtual Lease& lease() const = 0;
    [[nodiscard]] virtual std::stop_token stop_token() const = 0;
    [[nodiscard]] virtual bool is_ready(const std::string& file) const = 0;

    /// Lets the jobs that read these files start.
    virtual void announce(Words files) = 0;
    /// What remains of the job needs no core.
    virtual void release_core() = 0;
    virtual void add(std::vector<Job> jobs) = 0;
};

struct Job {
    std::string label;
    /// Its place if all jobs ran one after another. Of several failures, the first in this order is reported.
    std::size_t order = 0;
    std::size_t group = 0;
    Need need = Need::core;
    /// Its own time, and that of the longest chain of jobs that wait for it. The longest starts first.
    std::uint64_t chain_ms = 0;
    Words inputs = {};
    /// The job can start before these files exist, but it then queues behind the jobs that have all their inputs.
    Words optional_inputs = {};
    /// If set, the job does not start before this says so. It is asked every few milliseconds.
    std::function<bool()> is_due = {};
    /// Asked once its inputs are ready.
    std::function<Demand()> demand = [] { return Demand(); };
    std::function<Outcome(JobControl&)> work = {};
    /// The scheduler sets this when the job starts with a token.
    std::shared_ptr<Lease> lease = {};
};

}  // namespace cudac::engine
