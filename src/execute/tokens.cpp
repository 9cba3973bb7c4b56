#include "execute/tokens.hpp"

#include <fmt/format.h>

#include "os/files.hpp"
#include "os/machine.hpp"
#include "os/slots.hpp"
#include "support/stopwatch.hpp"

namespace cudac::execute {
namespace {

class MachineTokens : public TokenPool {
  public:
    MachineTokens(unsigned jobs, os::Jobserver* jobserver, MemoryAdmission& memory)
        : jobs_(jobs), cores_(std::max(jobs, os::usable_cores())), jobserver_(jobserver), memory_(memory) {
        if (const auto directory = os::user_runtime_directory(); !directory.empty())
            table_ = fmt::format("{}/slots-{}", directory, os::affinity_identity());
    }

    Grant try_take(const Demand& demand, bool is_spare) override {
        constexpr double longest_gap_ms = 200;
        if (running_ >= jobs_) return {nullptr, "as many stages are running as the setting `jobs` allows"};
        // The slot is taken first and given up if need be, so that two processes cannot both see room for one.
        os::Slot slot(table_);
        if (const auto obstacle = running_ == 0 ? "" : find_core(slot); !obstacle.empty()) {
            since_crowded_.emplace();
            return {nullptr, obstacle};
        }
        auto token = std::make_unique<HeldToken>(*this, std::move(slot));
        if (is_spare && since_crowded_ && since_crowded_->elapsed_ms() < longest_gap_ms)
            return {nullptr, "the idle core may only be between two stages of another process"};
        // A process that has a stage running keeps no place in the queue, ahead of those that have none.
        token->lease = memory_.try_admit(demand, !is_spare && running_ == 1);
        if (!token->lease) return {nullptr, "there is not enough free memory"};
        return {std::move(token)};
    }

    void renew() override { memory_.renew(); }
    void run_one_at_a_time() override { jobs_ = 1; }
    [[nodiscard]] bool is_one_at_a_time() const override { return jobs_ == 1; }

  private:
    class HeldToken : public Token {
      public:
        HeldToken(MachineTokens& pool, os::Slot slot) : pool_(pool), slot_(std::move(slot)) { ++pool_.running_; }
        ~HeldToken() override {
            if (lease) pool_.memory_.release(*lease);
            pool_.release();
        }
        HeldToken(const HeldToken&) = delete;
        HeldToken& operator=(const HeldToken&) = delete;

      private:
        MachineTokens& pool_;
        os::Slot slot_;
    };

    /// Returns the obstacle, if there is one.
    std::string_view find_core(const os::Slot& slot) {
        if (jobserver_ == nullptr) return slot.others() >= cores_ ? "cudac processes are using every core" : "";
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
    MemoryAdmission& memory_;
    std::string table_;
    unsigned running_ = 0;
    std::vector<char> borrowed_;
    std::optional<Stopwatch> since_crowded_;
};

}  // namespace

std::unique_ptr<TokenPool> make_machine_tokens(unsigned jobs, os::Jobserver* jobserver, MemoryAdmission& memory) {
    return std::make_unique<MachineTokens>(jobs, jobserver, memory);
}

}  // namespace cudac::execute
