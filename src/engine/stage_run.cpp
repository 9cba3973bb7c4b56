#include "engine/stage_run.hpp"

#include "os/signals.hpp"
#include "support/log.hpp"
#include "support/record.hpp"

namespace cudac::engine {

using launch::Ending;
using launch::Status;

Step StageRun::attempt(JobControl& control, const OnGrowth& on_growth) {
    constexpr unsigned most_postponements = 4;
    // Files of an earlier attempt must not pass for this one's.
    context_.workspace.remove(stage_.outputs());
    context_.workspace.remove(stage_.by_products());
    attempt_ = {.stage = stage_,
                .variables = context_.graph.variables,
                .is_early = stage_.guard && !control.is_ready(stage_.guard->awaited),
                .is_remote = control.is_remote(),
                .cores = control.lease().cores,
                .is_first = launches_ == 0,
                .may_be_postponed = postponements_ < most_postponements};
    verdict_ = stage_.guard ? Verdict::undecided : Verdict::holds;
    stopped_as_ = Outcome::cancelled;
    awaited_came_ms_.reset();
    early_content_.reset();
    printed_ = 0;

    const auto start_ms = context_.machine.elapsed_ms();
    produce(control);
    if (attempt_->is_too_early) {
        stage_.missed = attempt_->command.missed;
        return {.next = Step::Next::late_attempt};
    }
    auto& result = draft_.result;
    result.start_ms = start_ms;
    result.duration_ms = context_.machine.elapsed_ms() - start_ms;
    spent_ms_ += result.duration_ms;
    if (result.reason.empty() && result.status != Status::cached) result.reason = cache_.change();
    if (result.status == Status::ran && draft_.skipped_ms > 0)
        result.saved_ms = static_cast<std::uint64_t>(result.duration_ms) + draft_.skipped_ms;

    if (draft_.ending != Ending::finished) run_.reset();
    switch (draft_.ending) {
        case Ending::not_sent: return {Outcome::run_again_here};
        case Ending::postponed: ++postponements_; return {.next = Step::Next::attempt, .is_due = draft_.is_due};
        case Ending::doubted: stage_.may_resume = false; return start_over(stage_);
        case Ending::stopped: return verdict_ == Verdict::refuted ? start_over_without_guess() : Step{stopped_as_};
        case Ending::finished: break;
    }
    // If the kernel kills cc1plus, the gcc driver survives and prints "Killed".
    if (result.status == Status::failed &&
        (os::is_kill_signal(result.exit.signal) || contains(result.exit.err, "Killed")) &&
        context_.machine.has_killed_for_memory()) {
        run_.reset();
        return {Outcome::run_again_alone};
    }
    if (stage_.guard && !control.is_ready(stage_.guard->awaited)) return {.next = Step::Next::guard};
    return conclude(control, on_growth);
}

void StageRun::produce(JobControl& control) {
    constexpr double patience_ms = 120'000;
    auto& attempt = *attempt_;
    cache_.take_answers();
    auto cached = cache_.find(attempt);
    if (!cached && stage_.builtin == nullptr) {
        for (const auto* pass : context_.passes) {
            if (pass->prepare != nullptr) pass->prepare(context_, attempt);
        }
        if (attempt.is_too_early) return;
        if (attempt.second_key) cached = cache_.find(attempt);
        if (cached) {
            attempt.command = stage_;
            attempt.note_shortcut(attempt.second_key->shortcut);
        }
    }
    if (cached) {
        draft_ = std::move(*cached);
        return;
    }
    const bool may_ask = launches_ == 0 && postponements_ == 0 && cache_.is_asking_server();
    if (const auto ms = may_ask ? context_.cache.shared()->head_start_ms() : 0; ms > 0) {
        draft_ = {.ending = Ending::postponed, .is_due = at_most(ms, [this] { return !cache_.is_asking_server(); })};
        return;
    }
    const auto use_idle_core = [&](std::string label, std::uint64_t memory_kb, std::function<void()> work) {
        control.add({{.label = std::move(label),
                      .group = stage_.unit,
                      .need = Need::spare_core,
                      .demand = [memory_kb] { return Demand{memory_kb}; },
                      .work =
                          [work = std::move(work)](JobControl&) {
                              work();
                              return Outcome::succeeded;
                          }}});
    };
    launches_ += attempt.is_remote ? 0 : 1;
    run_ = context_.launcher(context_, attempt);
    draft_ = run_->execute(
        {[&](const launch::Pulse& pulse) { return goes_on(control, pulse); }, control.stop_token(), use_idle_core});
    if (draft_.is_due) draft_.is_due = at_most(patience_ms, draft_.is_due);
}

std::function<bool()> StageRun::at_most(double ms, std::function<bool()> is_due) const {
    return [&machine = context_.machine, end_ms = context_.machine.elapsed_ms() + ms, is_due = std::move(is_due)] {
        return is_due() || machine.elapsed_ms() >= end_ms;
    };
}

bool StageRun::goes_on(JobControl& control, const launch::Pulse& pulse) {
    auto& lease = control.lease();
    if (pulse.memory_kb) lease.used_kb = *pulse.memory_kb;
    if (control.stop_token().stop_requested()) return false;
    if (lease.can_yield && (cache_.has_server_hit() || lease.must_yield)) {
        stopped_as_ = lease.must_yield ? Outcome::run_again_later : Outcome::run_again;
        return false;
    }
    if (pulse.is_making_head) awaited_came_ms_.reset();
    if (verdict(control, is_guess_overdue(control)) == Verdict::refuted) return false;
    if (verdict_ != Verdict::holds || pulse.is_in_doubt) return true;
    // A tool whose output others are reading cannot start over, so where it may have to, they wait for its end.
    if (stage_.early_output && !early_content_ && !lease.is_tight) hand_on_early_output(control);
    // A tool writes a message in pieces, so wait until it has paused.
    const bool has_paused = std::exchange(printed_, pulse.messages.size()) == pulse.messages.size();
    if (has_paused && printed_ > 0 && place_ && !stage_.kind->is_auxiliary)
        context_.output.progress(*place_, pulse.messages);
    return true;
}

void StageRun::hand_on_early_output(JobControl& control) {
    const auto& [file, is_complete, shortcut] = *stage_.early_output;
    auto content = os::read_file_or_nothing(context_.workspace.path_of(file));
    if (!is_complete(content)) return;
    early_content_ = std::move(content);
    control.lease().can_yield = false;
    control.announce({file});
    attempt_->note_shortcut(shortcut);
}

bool StageRun::is_guess_overdue(const JobControl& control) {
    constexpr double grace_ms = 250;
    if (!attempt_->must_guess_in_time || !control.is_ready(stage_.guard->awaited)) return false;
    const auto now_ms = context_.machine.elapsed_ms();
    if (!awaited_came_ms_) awaited_came_ms_ = now_ms;
    return now_ms - *awaited_came_ms_ >= grace_ms;
}

StageRun::Verdict StageRun::verdict(const JobControl& control, bool is_guess_due) {
    if (verdict_ != Verdict::undecided || !control.is_ready(stage_.guard->awaited)) return verdict_;
    const auto& guard = *stage_.guard;
    if (guard.copy.empty()) return verdict_ = Verdict::holds;
    const auto copy = os::read_file_or_nothing(context_.workspace.path_of(guard.copy));
    if (copy.empty() && !is_guess_due) return verdict_;
    return verdict_ =
               copy == os::read_file(context_.workspace.path_of(guard.awaited)) ? Verdict::holds : Verdict::refuted;
}

Step StageRun::start_over(plan::Stage stage) {
    if (early_content_)
        throw NeedsFallback(FallbackReason::own_trouble,
                            fmt::format("{} must run again, but its output is in use", stage_.kind->name));
    run_.reset();
    stage_ = std::move(stage);
    stage_.missed = attempt_->command.missed;
    return {Outcome::run_again, Step::Next::attempt};
}

Step StageRun::start_over_without_guess() {
    if (!std::exchange(stage_.may_guess, false))
        throw NotUnderstood(fmt::format("{} changed {}", stage_.kind->name, stage_.guard->copy));
    attempt_->note_miss(stage_.guard->failure.name, stage_.guard->failure.reason);
    return start_over(stage_);
}

Step StageRun::conclude(JobControl& control, const OnGrowth& on_growth) {
    if (draft_.result.status == Status::failed) {
        settle();
        return {Outcome::failed};
    }
    if (verdict(control, true) == Verdict::refuted) return start_over_without_guess();
    require_outputs();
    std::vector<plan::Stage> more;
    for (const auto* pass : context_.passes) {
        if (pass->review == nullptr) continue;
        auto expansion = pass->review(context_, *attempt_, draft_);
        if (expansion.instead) return start_over(std::move(*expansion.instead));
        append(more, expansion.more);
    }
    if (!more.empty()) on_growth(std::move(more));
    // Announce the outputs before releasing the core, so that the stages that read them can compete for it.
    control.announce(stage_.outputs());
    control.release_core();
    settle();
    return {};
}

void StageRun::require_outputs() const {
    for (const auto& file : stage_.outputs()) {
        if (!os::is_file(context_.workspace.path_of(file)))
            throw NotUnderstood(fmt::format("{} did not write {}", stage_.kind->name, file));
    }
    if (early_content_ && early_content_ != os::read_file(context_.workspace.path_of(stage_.early_output->file)))
        throw NotUnderstood(
            fmt::format("{} changed {} after it was complete", stage_.kind->name, stage_.early_output->file));
}

void StageRun::settle() {
    try {
        if (run_) std::exchange(run_, nullptr)->settle(draft_);
    } catch (const cache::Uncacheable& reason) {
        uncacheable_reason_ = reason.what();
        log::debug("{} cannot be cached: {}", stage_.kind->name, uncacheable_reason_);
    }
    auto& result = draft_.result;
    if (result.status == Status::failed) return;
    result.shortcuts = attempt_->command.shortcuts;
    if (result.status == Status::ran) {
        result.missed = attempt_->command.missed;
        result.spent_ms = spent_ms_;
    }
    if (!context_.cache.is_on() && !context_.needs_provenance) return;
    draft_.provenance.outputs.clear();
    if (!stage_.kind->is_auxiliary) {
        for (const auto& file : stage_.outputs())
            draft_.provenance.outputs[file] = context_.workspace.describe(file).digest;
    }
    result.provenance = record::encode(draft_.provenance);
    if (context_.cache.is_on() && result.status == Status::ran && draft_.is_worth_storing &&
        uncacheable_reason_.empty())
        cache_.store(*attempt_, draft_);
}

}  // namespace cudac::engine
