// The ways to carry out a stage: as a process here, as a snapshot's fork, on another machine, or as a fake in tests.
// The engine knows them only through this file.
#pragma once

#include <stop_token>

#include "cache/keys.hpp"
#include "launch/stage_result.hpp"
#include "launch/workspace.hpp"

namespace cudac::launch {

/// Where the stages of one graph run.
struct Site : ExecutionContext {
    const plan::Graph& graph;
    Workspace& workspace;
    cache::Situation situation{tools_variable("PATH"), os::digest_of(graph.output_paths),
                               tools_variable("LD_LIBRARY_PATH")};

    [[nodiscard]] std::string tools_variable(const std::string& name) const {
        return graph.variables.contains(name) ? graph.variables.at(name) : environment.get(name);
    }
    [[nodiscard]] const std::string& source_of(const plan::Stage& stage) const {
        return graph.units[stage.unit].source;
    }
};

enum class Ending : std::uint8_t {
    finished,   ///< Well or not, as its result says.
    stopped,    ///< The monitor asked for that.
    doubted,    ///< It started from a snapshot, and a guard failed.
    not_sent,   ///< No other machine has done it.
    postponed,  ///< It has not started, since another run is making something that will save it time.
};

/// What came of an attempt, before it is checked and stored.
struct Draft {
    Ending ending = Ending::finished;
    StageResult result = {};
    cache::Dependencies dependencies = {};
    Provenance provenance = {};
    std::uint64_t skipped_ms = 0;  ///< How much longer the tool would have run without its shortcuts.
    bool is_worth_storing = true;
    std::function<bool()> is_due = {};  ///< If it is postponed: whether the wait is over.
};

/// One try at a stage.
struct Attempt {
    /// A key that leaves out a part of the inputs which cannot reach the outputs.
    struct SecondKey {
        Digest inputs;
        std::string_view shortcut;
        /// Whether a new result may be stored under it.
        bool (*is_sound)(const Site&, const Attempt&, const Draft&) = nullptr;
    };

    plan::Stage stage;                ///< As the graph has it. Its key and its outputs come from this.
    plan::Stage command = stage;      ///< What is run. Its lists of shortcuts, taken and missed, go to the report.
    Variables variables = {};         ///< What is added to the tool's environment.
    bool is_early = false;            ///< The file that its guard awaits is not there yet.
    bool is_too_early = false;        ///< A pass would rather have it wait for that file.
    bool must_guess_in_time = false;  ///< It starts over if the tool has made no guess soon after that file.
    bool is_remote = false;
    unsigned cores = 1;
    bool is_first = true;
    bool may_be_postponed = true;
    std::optional<SecondKey> second_key = {};

    void note_shortcut(std::string_view name) { add_once(command.shortcuts, std::string(name)); }
    /// Tells the report why a shortcut that would have applied was not taken.
    void note_miss(std::string_view name, std::string reason) {
        if (plan::MissedShortcut miss{std::string(name), std::move(reason)}; !has(command.missed, miss))
            command.missed.push_back(std::move(miss));
    }
};

/// What a running tool tells of itself, every 8 to 40 ms.
struct Pulse {
    std::optional<std::uint64_t> memory_kb = {};  ///< If it was measured just now.
    std::string_view messages = {};               ///< All so far.
    bool is_in_doubt = false;                     ///< What it has written may yet be taken back.
    bool is_making_head = false;
};

/// A run's line to the engine.
struct Monitor {
    std::function<bool(const Pulse&)> goes_on;
    std::stop_token stop;
    /// Does the work if a core is idle before the run ends.
    std::function<void(std::string label, std::uint64_t memory_kb, std::function<void()> work)> use_idle_core;
};

class Run {
  public:
    virtual ~Run() = default;

    /// It holds a core, so it must not wait for anything but its own tool.
    virtual Draft execute(const Monitor& monitor) = 0;
    /// For a run that has finished, once its core is given back. It adds what the tool read to the dependencies.
    /// Throws cache::Uncacheable, or NeedsFallback if plain nvcc might have fared otherwise.
    virtual void settle(Draft& /*draft*/) {}
};

/// The attempt outlives the run.
using Launcher = std::function<std::unique_ptr<Run>(const Site&, Attempt&)>;

}  // namespace cudac::launch
