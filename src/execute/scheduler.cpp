#include "execute/scheduler.hpp"

#include <deque>
#include <set>
#include <thread>

#include "execute/estimate.hpp"
#include "execute/graph.hpp"
#include "execute/mailbox.hpp"
#include "execute/tokens.hpp"
#include "execute/unit_memory.hpp"
#include "os/machine.hpp"
#include "os/signals.hpp"

namespace cudac::execute {
namespace {

struct Node {
    enum class Phase : std::uint8_t { waiting, running, recording, done };

    Phase phase = Phase::waiting;
    std::uint64_t chain_ms = 0;  ///< Its own time, and that of the longest chain that waits for it.
    bool is_guess = false;       ///< Its outputs are held back until its module id is confirmed.
    std::uint64_t memory_kb = 0;
    bool is_remote = false;
    bool has_front_end = false;
    bool must_repeat = false;
    bool must_stay_here = false;
    std::unique_ptr<Tokens::Token> token;
    std::atomic<bool> was_given_spare = false;
    std::unique_ptr<Tokens::Token> spare;  ///< For a FrontEndProbe.
    std::jthread thread;
};

class Scheduler {
  public:
    Scheduler(Workshop& workshop, const Limits& limits, const Stopwatch& clock)
        : workshop_(workshop),
          stages_(workshop.plan.stages),
          limits_(limits),
          clock_(clock),
          graph_(workshop.plan),
          tokens_(limits.jobs, limits.jobserver),
          nodes_(stages_.size()) {
        execution_.stages.resize(stages_.size());
        for (std::size_t unit = 0; unit < graph_.unit_stages.size(); ++unit) {
            units_.emplace_back(workshop, unit, graph_.unit_stages[unit], graph_.unit_products[unit]);
        }
    }

    Execution run() {
        // Tokens that other processes give back send no word.
        constexpr std::chrono::milliseconds poll_interval{40};
        while (true) {
            os::throw_if_interrupted();
            open_units();
            advance();
            if (start_stages()) lend_spare_cores();
            const bool closed_any = close_units();
            if (busy_ == 0 && !closed_any) break;
            if (busy_ == 0) continue;
            show_progress();
            mailbox_.handle(poll_interval);
        }
        os::throw_if_interrupted();
        if (!execution_.failure && !open_.empty()) throw NotUnderstood("some stages in the list wait for each other");
        return std::move(execution_);
    }

  private:
    /// Only a few sources are under way at once, since each holds megabytes of intermediate files.
    void open_units() {
        const std::size_t most_open = 2 * (limits_.jobs + workshop_.dispatcher.jobs()) + 2;
        for (; next_unit_ < units_.size() && open_.size() < most_open; ++next_unit_) {
            auto& unit = units_[next_unit_];
            if (unit.stages().empty() || is_abandoned(unit.stages().front())) continue;
            if (unit.recall(execution_.stages)) {
                ready_.insert(graph_.unit_products[next_unit_].begin(), graph_.unit_products[next_unit_].end());
                finished_ += unit.stages().size();
                collect(unit);
                continue;
            }
            open_.push_back(next_unit_);
            for (auto index = unit.stages().rbegin(); index != unit.stages().rend(); ++index) {
                auto& chain_ms = nodes_[*index].chain_ms;
                for (const auto reader : graph_.readers[*index]) chain_ms = std::max(chain_ms, nodes_[reader].chain_ms);
                chain_ms += expected_cost(stages_[*index], unit.history(), 0).duration_ms;
            }
        }
    }

    bool close_units() {
        return std::erase_if(open_, [&](std::size_t number) {
                   auto& unit = units_[number];
                   if (!std::all_of(unit.stages().begin(), unit.stages().end(),
                                    [&](std::size_t index) { return is_settled(index); }))
                       return false;
                   unit.remember(execution_.stages);
                   collect(unit);
                   return true;
               }) > 0;
    }

    void collect(UnitMemory& unit) {
        if (!execution_.facts.merge(unit.take_facts())) unit.distrust("a file changed during the build");
        if (execution_.doubt.empty()) execution_.doubt = unit.doubt();
    }

    [[nodiscard]] bool has_succeeded(std::size_t index) const {
        const auto status = execution_.stages[index].status;
        return status == Status::ran || status == Status::cached;
    }

    [[nodiscard]] bool is_settled(std::size_t index) const {
        return nodes_[index].phase == Node::Phase::done && has_succeeded(index) && !nodes_[index].is_guess &&
               !nodes_[index].must_repeat;
    }

    /// Earlier stages go on after a failure: one of them may fail too, and nvcc would have reported that one.
    [[nodiscard]] bool is_abandoned(std::size_t index) const {
        const auto& failure = execution_.failure;
        return failure &&
               (index > *failure || (!limits_.finish_earlier_sources && stages_[index].unit != stages_[*failure].unit));
    }

    template <typename Visit>
    void for_each_open_stage(Visit visit) {
        for (const auto unit : open_) {
            for (const auto index : units_[unit].stages()) visit(index, nodes_[index], stages_[index]);
        }
    }

    void advance() {
        for_each_open_stage([&](std::size_t index, Node& node, const plan::Stage& stage) {
            if (node.is_guess && ready_.contains(stage.module_id) && (node.has_front_end || has_succeeded(index))) {
                const auto id_in = [&](const std::string& file) {
                    return os::read_file_or_nothing(workshop_.workspace.path_of(file));
                };
                node.is_guess = false;
                node.must_repeat = node.must_repeat || id_in(stage.module_id) != id_in(plan::own_module_id(stage));
            }
            if (node.must_repeat || is_abandoned(index)) node.thread.request_stop();
            if (node.must_repeat && node.phase == Node::Phase::done) {
                node.phase = Node::Phase::waiting;
                node.must_repeat = node.is_guess = node.has_front_end = false;
                execution_.stages[index] = {};
                --finished_;
            }
            if (node.is_guess || node.must_repeat) return;
            if (node.has_front_end) ready_.insert(stage.stub);
            if (has_succeeded(index)) ready_.insert(stage.outputs.begin(), stage.outputs.end());
        });
    }

    /// False if some stage has to wait for a core.
    bool start_stages() {
        // Guesses come last: they pay only on a core that would be idle.
        std::vector<std::tuple<bool, std::int64_t, std::size_t>> startable;
        for_each_open_stage([&](std::size_t index, const Node& node, const plan::Stage& stage) {
            const auto is_ready = [&](const std::string& file) {
                return file == stage.module_id || ready_.contains(file);
            };
            if (node.phase != Node::Phase::waiting || is_abandoned(index) ||
                !std::all_of(stage.inputs.rbegin(), stage.inputs.rend(), is_ready))
                return;
            startable.emplace_back(!stage.module_id.empty() && !ready_.contains(stage.module_id),
                                   -static_cast<std::int64_t>(node.chain_ms), index);
        });
        std::sort(startable.begin(), startable.end());
        bool may_run_here = true;
        for (const auto& [is_guess, order, index] : startable) {
            auto& node = nodes_[index];
            const auto& stage = stages_[index];
            may_run_here = may_run_here && !tokens_.are_all_taken();
            if (!may_run_here && remote_ == workshop_.dispatcher.jobs()) return false;
            std::uint64_t input_bytes = 0;
            for (const auto& path : workshop_.workspace.paths_of(stage.inputs))
                input_bytes += os::status(path).stamp.size;
            const auto cost = expected_cost(stage, units_[stage.unit].history(), input_bytes);
            node.is_remote = !node.must_stay_here && remote_ < workshop_.dispatcher.jobs() &&
                             workshop_.dispatcher.would_send(stage, cost.duration_ms);
            node.memory_kb = cost.peak_rss_kb;
            if (!node.is_remote && may_run_here) node.token = tokens_.try_take(cost.peak_rss_kb);
            if (node.is_remote || node.token) {
                start(index, is_guess);
            } else {
                may_run_here = false;
            }
        }
        return may_run_here;
    }

    /// Only to a cicc whose optimiser is at work, since only that can be skipped.
    void lend_spare_cores() {
        for_each_open_stage([&](std::size_t, Node& node, const plan::Stage& stage) {
            const bool is_optimising =
                stage.has_checkpoint && node.token && node.has_front_end && ready_.contains(stage.module_id);
            if (!is_optimising || node.was_given_spare) return;
            node.spare = tokens_.try_take_spare(node.memory_kb);
            node.was_given_spare = node.spare != nullptr;
        });
    }

    void start(std::size_t index, bool is_guess) {
        auto& node = nodes_[index];
        node.phase = Node::Phase::running;
        node.is_guess = is_guess;
        node.was_given_spare = false;
        ++busy_;
        remote_ += node.is_remote ? 1 : 0;
        node.thread = std::jthread([this, index, is_guess, is_remote = node.is_remote](const std::stop_token& stop) {
            const auto on_front_end = [this, index] {
                mailbox_.post([this, index] { nodes_[index].has_front_end = true; });
            };
            try {
                work(index, {is_guess, is_remote, stop, on_front_end,
                             [this, index] { return nodes_[index].was_given_spare.load(); },
                             [this, index] { mailbox_.post([this, index] { nodes_[index].spare.reset(); }); }});
            } catch (...) {
                mailbox_.post([error = std::current_exception()] { std::rethrow_exception(error); });
            }
        });
    }

    /// On the stage's own thread, which touches the scheduler's state only through the mailbox.
    void work(std::size_t index, const Assignment& assignment) {
        StageJob job(workshop_, stages_[index], assignment);
        const auto start_ms = clock_.elapsed_ms();
        StageResult result;
        try {
            result = job.run();
        } catch (const NotSent&) {
            mailbox_.post([this, index] { nodes_[index].must_repeat = nodes_[index].must_stay_here = true; });
        }
        result.start_ms = start_ms;
        result.duration_ms = clock_.elapsed_ms() - start_ms;
        mailbox_.post([this, index, result] { finish(index, result); });

        auto& unit = units_[stages_[index].unit];
        try {
            if (workshop_.surroundings.cache.is_on() &&
                (result.status == Status::ran || result.status == Status::cached)) {
                mailbox_.post([&unit, facts = job.record(result)] { unit.add_facts(facts); });
            }
        } catch (const cache::Uncacheable& doubt) {
            mailbox_.post([&unit, text = std::string(doubt.what())] { unit.distrust(text); });
        }
        mailbox_.post([this, index] {
            nodes_[index].thread.join();
            nodes_[index].phase = Node::Phase::done;
            --busy_;
        });
    }

    void finish(std::size_t index, StageResult result) {
        auto& node = nodes_[index];
        node.phase = Node::Phase::recording;
        node.token.reset();
        node.spare.reset();
        remote_ -= node.is_remote ? 1 : 0;
        ++finished_;
        if (result.reason.empty() && result.status != Status::cached)
            result.reason = units_[stages_[index].unit].reason();
        if (result.status == Status::failed && was_killed_for_memory(result.exit)) {
            // nvcc would have had the memory to itself.
            tokens_.run_one_at_a_time();
            node.must_repeat = true;
        }
        if (result.status == Status::failed && !node.must_repeat)
            execution_.failure = std::min(index, execution_.failure.value_or(index));
        execution_.stages[index] = std::move(result);
    }

    [[nodiscard]] bool was_killed_for_memory(const os::Exit& exit) const {
        const bool was_killed = os::is_kill_signal(exit.signal) || contains(exit.err, "Killed");
        return was_killed && tokens_.jobs() > 1 && os::out_of_memory_kills() > memory_kills_;
    }

    void show_progress() {
        if (!limits_.on_progress) return;
        Progress progress{finished_, stages_.size(), {}};
        for_each_open_stage([&](std::size_t, const Node& node, const plan::Stage& stage) {
            if (node.phase == Node::Phase::running)
                progress.running.emplace_back(
                    trim(fmt::format("{} {}", plan::name_of(stage.kind), workshop_.plan.units[stage.unit].source)));
        });
        limits_.on_progress(progress);
    }

    Workshop& workshop_;
    const std::vector<plan::Stage>& stages_;
    const Limits& limits_;
    const Stopwatch& clock_;
    Graph graph_;
    Tokens tokens_;
    std::uint64_t memory_kills_ = os::out_of_memory_kills();
    Execution execution_;
    std::deque<UnitMemory> units_;
    std::vector<std::size_t> open_;
    std::size_t next_unit_ = 0;
    std::set<std::string> ready_;
    std::size_t busy_ = 0;
    std::size_t remote_ = 0;
    std::size_t finished_ = 0;
    Mailbox mailbox_;
    // Last, so that on an exception the threads are stopped and joined before what they use is gone.
    std::vector<Node> nodes_;
};

}  // namespace

Execution run_plan(Workshop& workshop, const Limits& limits, const Stopwatch& clock) {
    return Scheduler(workshop, limits, clock).run();
}

}  // namespace cudac::execute
