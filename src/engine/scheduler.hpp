// Decides which jobs run when: whatever is independent side by side, the longest chain first, within the limits.
// It has no threads, reads no files and knows no tool.
#pragma once

#include "engine/runner.hpp"

namespace cudac::engine {

/// Permission to run a job on this machine. Destroying it gives back the core and the memory.
struct Token {
    virtual ~Token() = default;

    std::shared_ptr<Lease> lease = std::make_shared<Lease>();
};

class TokenPool {
  public:
    struct Grant {
        std::unique_ptr<Token> token;
        std::string_view obstacle = {};  ///< Why there is no token, for the log.
    };

    virtual ~TokenPool() = default;
    /// A spare token is for work that may prove needless.
    virtual Grant try_take(const Demand& demand, bool is_spare) = 0;
    /// Called after each round of asking, several times a second.
    virtual void renew() {}
    virtual void run_one_at_a_time() = 0;
    [[nodiscard]] virtual bool is_one_at_a_time() const = 0;
};

struct SchedulingPolicy {
    unsigned remote_jobs = 0;
    /// After a failure, later jobs are cancelled. Earlier ones in its group go on, since one of them may fail too and
    /// is then the one to report. With this, so do the earlier ones of other groups.
    bool finish_earlier_groups = false;
    /// Given the labels of the jobs that have a core, several times a second.
    std::function<void(Words running)> on_progress = {};
};

/// Runs the jobs, and all that they add. Returns the order of the first that failed.
/// Throws NotUnderstood if a job waits for a file that none makes.
std::optional<std::size_t> run_jobs(std::vector<Job> jobs, Runner& runner, TokenPool& tokens,
                                    const SchedulingPolicy& policy);

}  // namespace cudac::engine
