#include "execute/tokens.hpp"

#include "os/files.hpp"
#include "os/machine.hpp"
#include "os/slots.hpp"
#include "support/stopwatch.hpp"

namespace cudac::execute {
namespace {

class MachineTokens : public TokenPool {
  public:
    MachineTokens(unsigned jobs, os::Jobserver* jobserver)
        : jobs_(jobs), cores_(std::max(jobs, os::usable_cores())), jobserver_(jobserver) {
        if (const auto directory = os::user_runtime_directory(); !directory.empty())
            table_ = fmt::format("{}/slots-{}", directory, os::affinity_identity());
    }

    Grant try_take(std::uint64_t memory_kb, bool is_spare) override {
        constexpr double longest_gap_ms = 200;
        if (running_ >= jobs_) return {nullptr, "as many stages are running as the setting `jobs` allows"};
        // The slot is taken first and given up if need be, so that two processes cannot both see room for one.
        os::Slot slot(table_, memory_kb);
        if (const auto obstacle = running_ == 0 ? "" : find_room(slot, memory_kb); !obstacle.empty()) {
            since_crowded_.emplace();
            return {nullptr, obstacle};
        }
        auto token = std::make_unique<HeldToken>(*this, std::move(slot));
        if (is_spare && since_crowded_ && since_crowded_->elapsed_ms() < longest_gap_ms)
            return {nullptr, "the idle core may only be between two stages of another process"};
        return {std::move(token)};
    }

    void run_one_at_a_time() override { jobs_ = 1; }
    [[nodiscard]] bool is_one_at_a_time() const override { return jobs_ == 1; }

  private:
    class HeldToken : public Token {
      public:
        HeldToken(MachineTokens& pool, os::Slot slot) : pool_(pool), slot_(std::move(slot)) { ++pool_.running_; }
        ~HeldToken() override { pool_.release(); }
        HeldToken(const HeldToken&) = delete;
        HeldToken& operator=(const HeldToken&) = delete;

      private:
        MachineTokens& pool_;
        os::Slot slot_;
    };

    /// Returns the obstacle, if there is one.
    std::string_view find_room(const os::Slot& slot, std::uint64_t memory_kb) {
        const auto others = slot.others();
        if (jobserver_ == nullptr && others.stages >= cores_) return "cudac processes are using every core";
        // Running stages count in full although part of their memory is already in use, since any may yet grow.
        if (others.memory_kb + memory_kb > os::available_memory_kb()) return "there is not enough free memory";
        if (jobserver_ == nullptr) return {};
        const auto token = jobserver_->try_take();
        if (!token) return "make's jobserver has no token";
        borrowed_.push_back(*token);
        return {};
    }

    void release() {
        --running_;
        if (borrowed_.empty()) return;
        jobserver_->give_back(borrowed_.back());
        borrowed_.pop_back();
    }

    unsigned jobs_;
    unsigned cores_;
    os::Jobserver* jobserver_;
    std::string table_;
    unsigned running_ = 0;
    std::vector<char> borrowed_;
    std::optional<Stopwatch> since_crowded_;
};

}  // namespace

std::unique_ptr<TokenPool> make_machine_tokens(unsigned jobs, os::Jobserver* jobserver) {
    return std::make_unique<MachineTokens>(jobs, jobserver);
}

}  // namespace cudac::execute
