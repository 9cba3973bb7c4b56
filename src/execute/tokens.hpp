// Leave to run a stage here. A process may always run one, as nvcc would. Each further one needs a job under -j,
// a token from make or else an idle core among all of this user's cudac processes, and enough memory.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "os/jobserver.hpp"
#include "os/slots.hpp"
#include "support/stopwatch.hpp"

namespace cudac::execute {

class Tokens {
  public:
    Tokens(unsigned jobs, os::Jobserver* jobserver);

    class Token {
      public:
        Token(Tokens& owner, os::Slot slot) : owner_(owner), slot_(std::move(slot)) { ++owner_.running_; }
        ~Token() { owner_.release(); }
        Token(const Token&) = delete;
        Token& operator=(const Token&) = delete;

      private:
        Tokens& owner_;
        os::Slot slot_;
    };

    /// Null if the stage must wait.
    std::unique_ptr<Token> try_take(std::uint64_t memory_kb);
    /// For work that may prove needless. A core that others leave idle only between two of their stages will not do.
    std::unique_ptr<Token> try_take_spare(std::uint64_t memory_kb);
    [[nodiscard]] bool are_all_taken() const { return running_ >= jobs_; }
    [[nodiscard]] unsigned jobs() const { return jobs_; }
    void run_one_at_a_time() { jobs_ = 1; }

  private:
    bool find_room(const os::Slot& slot, std::uint64_t memory_kb);
    void release();

    unsigned jobs_;
    unsigned cores_;
    os::Jobserver* jobserver_;
    std::string table_;
    unsigned running_ = 0;
    std::vector<char> borrowed_;
    std::optional<Stopwatch> since_crowded_;
};

}  // namespace cudac::execute
