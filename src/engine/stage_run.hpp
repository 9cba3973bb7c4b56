// The life of one stage: look it up, launch it, check it, store it, and say how the graph grows.
//
// It takes one or more attempts, each of which is a job for the scheduler. An attempt holds a core, so it never waits.
// Where it would have to, it ends, and says what should run next:
//
// - A snapshot or a near server's answer is about to come: another attempt, once that is due.
// - The stage started before the file that its guard awaits: the guard, which needs no core and has that file as input.
// - A guard has failed: the plain stage, which is the same value with the shortcut taken out.
#pragma once

#include "engine/job.hpp"
#include "engine/stage_cache.hpp"

namespace cudac::engine {

/// How a job of a stage has ended, and which comes next.
struct Step {
    enum class Next : std::uint8_t { nothing, attempt, late_attempt, guard };

    Outcome outcome = Outcome::succeeded;
    Next next = Next::nothing;
    std::function<bool()> is_due = {};
};

class StageRun {
  public:
    /// Given the stages that join the graph, before the outputs are announced.
    using OnGrowth = std::function<void(std::vector<plan::Stage>)>;

    /// `place` is where its messages stand among those of the planned stages. One that was added later has none.
    StageRun(const GraphContext& context, plan::Stage stage, std::optional<std::size_t> place)
        : context_(context), stage_(std::move(stage)), place_(place), cache_(context) {}

    Step attempt(JobControl& control, const OnGrowth& on_growth);
    /// When the file that the guard awaits is there.
    Step conclude(JobControl& control, const OnGrowth& on_growth);

    /// As the next attempt will have it.
    [[nodiscard]] const plan::Stage& stage() const { return stage_; }
    [[nodiscard]] const launch::Draft& draft() const { return draft_; }
    /// Empty if the result can be cached.
    [[nodiscard]] const std::string& uncacheable_reason() const { return uncacheable_reason_; }
    /// Drops all but the result, since a call may have thousands of stages.
    void shrink() {
        attempt_.reset();
        draft_.dependencies = {};
        early_content_.reset();
    }

  private:
    enum class Verdict : std::uint8_t { holds, undecided, refuted };

    void produce(JobControl& control);
    std::function<bool()> at_most(double ms, std::function<bool()> is_due) const;
    bool goes_on(JobControl& control, const launch::Pulse& pulse);
    void hand_on_early_output(JobControl& control);
    bool is_guess_overdue(const JobControl& control);
    Verdict verdict(const JobControl& control, bool is_guess_due);
    Step start_over(plan::Stage stage);
    Step start_over_without_guess();
    void require_outputs() const;
    void settle();

    const GraphContext& context_;
    plan::Stage stage_;
    std::optional<std::size_t> place_;
    StageCache cache_;
    unsigned launches_ = 0;
    unsigned postponements_ = 0;
    double spent_ms_ = 0;
    std::string uncacheable_reason_;

    // Of the latest attempt.
    std::optional<launch::Attempt> attempt_;
    std::unique_ptr<launch::Run> run_;
    launch::Draft draft_;
    Verdict verdict_ = Verdict::holds;
    std::optional<double> awaited_came_ms_;
    Outcome stopped_as_ = Outcome::cancelled;
    std::optional<std::string> early_content_;  ///< Of the early output, once it is handed on.
    std::size_t printed_ = 0;
};

}  // namespace cudac::engine
