// The part of `resume` for gcc's compiler proper, which reads all its input before it parses any, and so cannot wait.
// Its head becomes a precompiled header, which is made in the background after a compile that could have used it.
// That is not right by construction: snapshot/precompilable.hpp says what may be precompiled, and head_trial.hpp how
// each header is tried.
#pragma once

#include "snapshot/head_trial.hpp"
#include "snapshot/precompilable.hpp"
#include "snapshot/resumed_run.hpp"

namespace cudac::snapshot {

class PrecompiledHeader : public ResumedRun {
  public:
    using ResumedRun::ResumedRun;

    void settle(launch::Draft& draft) final;

  protected:
    /// `command` must have no source and no output.
    static plan::Stage precompiler(plan::Stage command);

    /// What making the header printed.
    [[nodiscard]] std::string messages_of(const Candidate& head) const;
    /// Makes the command start from the head. False if the head's dependencies disagree with the run's.
    bool include(const Candidate& head, const Record& record, plan::Stage& command);
    /// It is called for `into`, after a compile that can be cached.
    virtual void make_head(const launch::Draft& draft) = 0;
    [[nodiscard]] bool has_capacity(const launch::StageResult& result) const;
    /// `preprocessed_bytes` is the size of the text with what it includes.
    void precompile(const plan::Stage& command, std::string_view text, std::size_t preprocessed_bytes,
                    const Record& record, const HeadTrial& trial);
    /// A trial of this run's command, with neither its input nor its tail.
    [[nodiscard]] HeadTrial trial_of(const launch::StageResult& result, plan::Role output) const;
    /// Tells the report why the first of these that is refused was.
    void note_refusal(const std::vector<Candidate>& candidates) const;
    /// Keeps this head, and all longer ones, from being made for a day.
    void refuse_for(const Candidate& head, std::string_view reason) const;

    std::optional<Candidate> into;
    std::optional<ResumeChannel> channel;  ///< Set if the run uses a head.

  private:
    bool is_valid(const Candidate& head, const Record& record) override;
};

/// Whether every flag is known to be safe, and no script in the compiler's place can add another.
bool may_precompile(const launch::Site& site, launch::Attempt& attempt);

}  // namespace cudac::snapshot
