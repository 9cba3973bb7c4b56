// One attempt at one stage: from the cache if it can be, else here or elsewhere. It knows nothing of other stages.
#pragma once

#include <stop_token>

#include "cache/keys.hpp"
#include "execute/dispatcher.hpp"
#include "execute/front_end_probe.hpp"

namespace cudac::execute {

enum class Status : std::uint8_t { skipped, ran, cached, failed };

struct StageResult {
    Status status = Status::skipped;
    os::Exit exit = {};
    double start_ms = 0;
    double duration_ms = 0;
    std::uint64_t saved_ms = 0;
    bool is_remote = false;
    std::string reason = {};            ///< Why it ran.
    bool is_for_these_outputs = false;  ///< It made a random module id that other objects can see.
};

/// What all the jobs of one plan share.
struct Workshop {
    const plan::Plan& plan;
    const Surroundings& surroundings;
    Workspace& workspace;
    Dispatcher& dispatcher;
    cache::Keys keys;

    [[nodiscard]] std::string search_path() const;
};

struct Assignment {
    /// For cicc: work out the module id instead of waiting for it. Either way the id that was used is left in
    /// `own_module_id`, and a guess counts only if that proves to be cudafe++'s.
    bool guess = false;
    bool remote = false;
    std::stop_token stop;
    std::function<void()> on_front_end;  ///< Called when cicc's stub and module id are complete.
    std::function<bool()> has_spare_core;
    std::function<void()> return_spare_core;
};

class StageJob {
  public:
    StageJob(Workshop& workshop, const plan::Stage& stage, Assignment assignment);

    /// Throws NotSent if a remote attempt came to nothing.
    StageResult run();
    /// Stores a successful run, and returns what it depended on. This is apart from `run` so that the
    /// next stages need not wait for it. Throws Uncacheable.
    cache::Facts record(const StageResult& result);

  private:
    void make_keys();
    std::optional<StageResult> recall(std::string& change);
    [[nodiscard]] Words command() const;
    [[nodiscard]] bool exports_module_id() const;
    StageResult run_here(const Words& argv);
    StageResult run_elsewhere(const Words& argv);
    StageResult list_resources();
    std::optional<StageResult> finish_from_checkpoint(os::Process& process, const FrontEndProbe& probe);
    [[nodiscard]] std::string finished_stub() const;
    void store(const Digest& key, const Words& files, const cache::Facts& facts, const cache::Transcript& transcript);

    Workshop& workshop_;
    const plan::Stage& stage_;
    Assignment assignment_;
    cache::Cache& cache_;
    Words files_;
    Digest key_;
    std::optional<Digest> key_for_these_outputs_;
    std::optional<Digest> key_ignoring_lines_;
    std::optional<Digest> checkpoint_key_;
    std::optional<Workspace::Run> run_;
    cache::Facts facts_;
    bool is_new_ = false;
};

}  // namespace cudac::execute
