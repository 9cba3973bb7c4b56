#include "engine/scheduler.hpp"

#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "support/error.hpp"
#include "support/log.hpp"

namespace cudac::engine {
namespace {

/// The life of a job:
///
///     waiting -> ready -> running -> finishing
///                  ^---------+-----------+       if it asks to be run again
///
/// It leaves the scheduler when it finishes, or when it is cancelled before it has started.
enum class State : std::uint8_t {
    waiting,    ///< Some input is not ready.
    ready,      ///< It waits for a core, for memory, or until it is due.
    running,    ///< It holds a token, or a place on another machine.
    finishing,  ///< It has given that back, and is checking or storing its result.
};

struct Entry {
    Job job;
    std::optional<JobId> parent;
    State state = State::waiting;
    std::size_t missing_inputs = 0;
    Demand demand = {};
    std::unique_ptr<Token> token = {};
    std::vector<std::unique_ptr<Token>> further_cores = {};
    bool is_remote = false;
    bool is_alone = false;
    std::string_view logged_obstacle = {};
};

class Scheduler {
  public:
    Scheduler(Runner& runner, TokenPool& tokens, const SchedulingPolicy& policy)
        : runner_(runner), tokens_(tokens), policy_(policy) {}

    std::optional<std::size_t> run(std::vector<Job> jobs) {
        constexpr unsigned moment_ms = 40;
        constexpr unsigned brief_ms = 4;
        for (auto& job : jobs) add(std::move(job), std::nullopt);
        for (start_ready_jobs(); !started_.empty() || !ready_.empty(); start_ready_jobs()) {
            tokens_.renew();
            show_progress();
            for (auto& event : runner_.wait(has_postponed_ ? brief_ms : moment_ms))
                std::visit([&](auto& each) { handle(each); }, event);
        }
        if (!failure_ && !entries_.empty())
            throw NotUnderstood(
                fmt::format("{} waits for a file that nothing makes", entries_.begin()->second.job.label));
        return failure_ ? std::optional(failure_->order) : std::nullopt;
    }

  private:
    struct Failed {
        std::size_t order = 0;
        std::size_t group = 0;
    };

    void add(Job job, std::optional<JobId> parent) {
        if (is_abandoned(job)) return;
        const auto id = next_id_++;
        auto& entry = entries_.emplace(id, Entry{std::move(job), parent}).first->second;
        if (entry.job.need == Need::spare_core) spare_jobs_.insert(id);
        for (const auto& file : entry.job.inputs) {
            if (ready_files_.contains(file)) continue;
            waiters_[file].push_back(id);
            ++entry.missing_inputs;
        }
        if (entry.missing_inputs == 0) make_ready(id, entry);
    }

    void make_ready(JobId id, Entry& entry) {
        if (entry.state == State::waiting) entry.demand = entry.job.demand();
        entry.state = State::ready;
        ready_.insert(id);
    }

    void start_ready_jobs() {
        std::vector<std::tuple<Need, bool, std::int64_t, std::size_t, JobId>> queue;
        has_postponed_ = false;
        for (const auto id : ready_) {
            auto& job = entries_.at(id).job;
            if (job.is_due && !job.is_due()) {
                has_postponed_ = true;
                continue;
            }
            job.is_due = {};
            const bool lacks_input = !std::all_of(job.optional_inputs.begin(), job.optional_inputs.end(),
                                                  [&](const auto& file) { return ready_files_.contains(file); });
            queue.emplace_back(job.need, lacks_input, -static_cast<std::int64_t>(job.chain_ms), job.order, id);
        }
        std::sort(queue.begin(), queue.end());
        // Once one job has been refused a token, none behind it may take the room that it is waiting for.
        std::string_view obstacle;
        std::vector<JobId> starting;
        for (const auto& [need, lacks_input, chain, order, id] : queue) {
            auto& entry = entries_.at(id);
            entry.is_remote = entry.demand.can_travel && remote_jobs_ < policy_.remote_jobs;
            remote_jobs_ += entry.is_remote ? 1 : 0;
            const bool needs_token = need != Need::nothing && !entry.is_remote;
            if (needs_token && obstacle.empty()) {
                auto grant = tokens_.try_take(entry.demand, need == Need::spare_core);
                entry.token = std::move(grant.token);
                obstacle = grant.obstacle;
            }
            if (!needs_token || entry.token)
                starting.push_back(id);
            else if (std::exchange(entry.logged_obstacle, obstacle) != obstacle)
                log::debug("{} waits: {}", entry.job.label, obstacle);
        }
        for (const auto id : started_) {
            if (auto& entry = entries_.at(id); entry.token && obstacle.empty())
                take_cores(entry, entry.token->lease->cores);
        }
        started_.insert(starting.begin(), starting.end());
        for (const auto id : starting) {
            if (auto& entry = entries_.at(id); entry.token && obstacle.empty()) share_out_threads(entry);
            start(id, entries_.at(id));
        }
    }

    /// A tool's threads are fixed when it starts. It gets one for each idle core, and one for each core that it can
    /// take over when another of these jobs ends.
    void share_out_threads(Entry& entry) {
        if (entry.demand.most_cores == 1) return;
        take_cores(entry, entry.demand.most_cores);
        std::size_t held = 0;
        for (const auto id : started_) {
            const auto& other = entries_.at(id);
            if (other.token && &other != &entry) held += other.demand.most_cores == 1 ? 1 : entry.demand.most_cores;
        }
        const auto own = 1 + entry.further_cores.size();
        entry.token->lease->cores = static_cast<unsigned>(own + held <= entry.demand.most_cores ? own + held : own);
    }

    void take_cores(Entry& entry, unsigned cores) {
        while (entry.further_cores.size() + 1 < cores) {
            auto grant = tokens_.try_take({.chain_ms = entry.demand.chain_ms}, false);
            if (!grant.token) return;
            grant.token->lease->can_yield = false;
            entry.further_cores.push_back(std::move(grant.token));
        }
    }

    void start(JobId id, Entry& entry) {
        log::debug("{} starts{}, and expects {} kB", entry.job.label, entry.is_remote ? " on another machine" : "",
                   entry.demand.memory_kb);
        entry.state = State::running;
        entry.is_alone = tokens_.is_one_at_a_time();
        ready_.erase(id);
        entry.job.lease = entry.token ? entry.token->lease : nullptr;
        runner_.start(id, entry.job, entry.is_remote);
    }

    void handle(const FilesReady& event) {
        for (const auto& file : event.files) {
            ready_files_.insert(file);
            const auto waiting = waiters_.extract(file);
            if (!waiting) continue;
            for (const auto id : waiting.mapped()) {
                const auto found = entries_.find(id);
                if (found != entries_.end() && --found->second.missing_inputs == 0) make_ready(id, found->second);
            }
        }
    }

    void handle(const CoreReleased& event) {
        auto& entry = entries_.at(event.job);
        if (std::exchange(entry.state, State::finishing) == State::finishing) return;
        entry.token.reset();
        entry.further_cores.clear();
        remote_jobs_ -= entry.is_remote ? 1 : 0;
        for (const auto id : std::set(spare_jobs_)) {
            if (entries_.at(id).parent == event.job) cancel(id);
        }
    }

    void handle(JobsAdded& event) {
        for (auto& job : event.jobs) add(std::move(job), event.parent);
    }

    void handle(const JobFinished& event) {
        using enum Outcome;
        handle(CoreReleased{event.job});
        started_.erase(event.job);
        auto& entry = entries_.at(event.job);
        const auto outcome = event.outcome == run_again_alone && entry.is_alone ? failed : event.outcome;
        constexpr std::array endings{"succeeded",
                                     "succeeded for its whole group",
                                     "failed",
                                     "was cancelled",
                                     "must run again",
                                     "must run again, here",
                                     "gave way for memory, and must run again",
                                     "ran out of memory, and must run again alone"};
        log::debug("{} {}", entry.job.label, endings.at(static_cast<std::size_t>(outcome)));
        if (outcome == run_again_here) entry.demand.can_travel = false;
        if (const auto& lease = entry.job.lease; lease && outcome >= run_again) {
            entry.demand.memory_kb = std::max(entry.demand.memory_kb, lease->used_kb + lease->used_kb / 4);
            entry.demand.since_ms = lease->since_ms;
        }
        if (outcome == run_again_alone) tokens_.run_one_at_a_time();
        if (outcome >= run_again && !is_abandoned(entry.job)) return make_ready(event.job, entry);
        const Failed place{entry.job.order, entry.job.group};
        remove(event.job);
        if (outcome == completed_group) completed_groups_.insert(place.group);
        if (outcome == failed && (!failure_ || place.order < failure_->order)) failure_ = place;
        if (outcome == completed_group || outcome == failed) cancel_abandoned();
    }

    void cancel_abandoned() {
        for (auto next = entries_.begin(); next != entries_.end();) {
            const auto& [id, entry] = *next++;
            if (is_abandoned(entry.job)) cancel(id);
        }
    }

    [[nodiscard]] bool is_abandoned(const Job& job) const {
        if (completed_groups_.contains(job.group)) return true;
        return failure_ &&
               (job.order >= failure_->order || (!policy_.finish_earlier_groups && job.group != failure_->group));
    }

    void cancel(JobId id) { started_.contains(id) ? runner_.request_stop(id) : remove(id); }

    void remove(JobId id) {
        ready_.erase(id);
        spare_jobs_.erase(id);
        entries_.erase(id);
    }

    void show_progress() const {
        if (!policy_.on_progress) return;
        Words labels;
        for (const auto id : started_) {
            const auto& entry = entries_.at(id);
            if (entry.state == State::running && entry.job.need == Need::core) labels.push_back(entry.job.label);
        }
        policy_.on_progress(std::move(labels));
    }

    Runner& runner_;
    TokenPool& tokens_;
    const SchedulingPolicy& policy_;
    JobId next_id_ = 0;
    std::map<JobId, Entry> entries_;
    // These three sets index the entries, so that an event costs the same however many jobs are waiting.
    std::set<JobId> ready_;
    std::set<JobId> started_;
    std::set<JobId> spare_jobs_;
    std::unordered_set<std::string> ready_files_;
    std::unordered_map<std::string, std::vector<JobId>> waiters_;
    unsigned remote_jobs_ = 0;
    bool has_postponed_ = false;
    std::set<std::size_t> completed_groups_;
    std::optional<Failed> failure_;
};

}  // namespace

std::optional<std::size_t> run_jobs(std::vector<Job> jobs, Runner& runner, TokenPool& tokens,
                                    const SchedulingPolicy& policy) {
    return Scheduler(runner, tokens, policy).run(std::move(jobs));
}

}  // namespace cudac::engine
