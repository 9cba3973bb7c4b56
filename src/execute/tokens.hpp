// Permission to run a job on this machine.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "execute/memory_admission.hpp"
#include "os/jobserver.hpp"

namespace cudac::execute {

/// Destroying it gives back the core and the memory.
struct Token {
    virtual ~Token() = default;

    std::shared_ptr<MemoryLease> lease;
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

/// Every job needs memory. Each but a process's first must also be within `jobs`, and needs a token from make's
/// jobserver or else a core that none of this user's cudac processes is using.
std::unique_ptr<TokenPool> make_machine_tokens(unsigned jobs, os::Jobserver* jobserver, MemoryAdmission& memory);

}  // namespace cudac::execute
