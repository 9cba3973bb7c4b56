// One attempt at one stage: from the cache if it can be, else here or on another machine.
// It knows nothing of other stages, and nothing of any shortcut.
#pragma once

#include "execute/graph_context.hpp"
#include "execute/job.hpp"
#include "execute/tool_run.hpp"

namespace cudac::execute {

/// What is kept from one attempt at a stage to the next, in this build.
struct AttemptNotes {
    std::set<std::string_view> marks;  ///< The hooks' own.
    std::vector<plan::MissedShortcut> missed;
    double spent_ms = 0;
};

class StageRun {
  public:
    StageRun(GraphContext& shared, const plan::Stage& planned, JobControl& job, AttemptNotes& earlier);

    void add_hook(std::unique_ptr<StageHook> hook) { hooks_.push_back(std::move(hook)); }
    /// Fills in the result, announces the outputs and stores them in the cache.
    Outcome attempt(StageResult& result);

    // The rest is for hooks.

    GraphContext& context;
    const plan::Stage& stage;  ///< As it was planned. Its key and its outputs come from this.
    JobControl& control;
    AttemptNotes& notes;
    plan::Stage command;  ///< What is run.
    Variables variables;  ///< What is added to the tool's environment.
    cache::Dependencies dependencies;
    std::string uncacheable_reason;  ///< Empty if the result can be cached.
    Provenance provenance;
    std::uint64_t skipped_ms = 0;  ///< How much longer the tool would have run without its shortcuts.
    bool is_worth_storing = true;  ///< A hook clears this to keep the result out of the cache.

    /// Names a shortcut in the stage's line of the report.
    void note_shortcut(std::string_view name) { add_once(shortcuts_, std::string(name)); }
    /// Tells the report why a shortcut that would have applied was not taken.
    void note_miss(std::string_view name, std::string reason);
    /// Lets the readers of an output start before the tool has ended, as soon as every hook's verdict holds.
    void announce_early(const std::string& file) { early_outputs_.push_back(file); }

    /// The run of the tool, from its start on.
    ToolRun& tool() { return tool_.value(); }

    /// A stage-level action for this stage's command, with `inputs` in the place of its inputs' digests.
    [[nodiscard]] cache::Action action_for(const Digest& inputs) const;
    /// On a hit, the files are in place in `workspace`, and the run has taken over the result's dependencies.
    std::optional<StageResult> find(const cache::Action& action, Workspace& workspace, const Words& files);
    void put(const cache::Action& action, const StageResult& result, const Words& files);

  private:
    StageResult produce();
    StageResult run_here();
    StageResult run_elsewhere();
    std::optional<Outcome> reason_to_start_over();
    Verdict verdict();
    void require_outputs() const;
    void require_no_own_trouble(const StageResult& result);
    [[nodiscard]] bool was_killed_for_memory(const os::Exit& exit) const;
    void record(StageResult& result);

    Words outputs_;
    std::vector<std::unique_ptr<StageHook>> hooks_;
    std::optional<cache::Action> action_;
    std::optional<ToolRun> tool_;
    std::string change_;  ///< Why the cached result would not do.
    Words shortcuts_;
    Words early_outputs_;
    std::vector<std::shared_ptr<cache::SharedLookup>> races_;  ///< Lookups that go on while the tool runs.
    std::optional<Outcome> retry_;  ///< Set if the tool was ended for the stage to start over.
};

}  // namespace cudac::execute
