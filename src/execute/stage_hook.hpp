// The one way to change how a stage runs. Shortcuts use it, and so do module id seeds and the listing of kernels.
#pragma once

#include "execute/stage_result.hpp"

namespace cudac::execute {

class StageRun;

/// Whether what a stage assumed when it started has proved true.
enum class Verdict : std::uint8_t { holds, undecided, refuted };

/// One is made for each attempt at a stage, and is called on that stage's thread, in the order below.
/// Every method does nothing by default. Any may throw NeedsFallback, which hands the whole call to nvcc.
class StageHook {
  public:
    virtual ~StageHook() = default;

    /// Whether a cached result will do.
    virtual bool accepts(const cache::Result& /*cached*/) { return true; }
    /// After a cache miss. It may change the run's command and variables, or return a result in the tool's place.
    virtual std::optional<StageResult> prepare() { return std::nullopt; }
    /// Before the tool starts on this machine. A change here is not seen by the other hooks.
    virtual void before_launch(os::Launch& /*launch*/) {}
    /// Now and then while the tool runs: the memory of any process that works for it, but is not its descendant.
    virtual std::uint64_t measure_further_memory_kb() { return 0; }
    /// Every 8 to 40 ms while the tool runs on this machine. Returning a result means that the tool was stopped.
    virtual std::optional<StageResult> poll(os::Process& /*tool*/) { return std::nullopt; }
    /// When that tool has ended, well or not. False makes the stage run again.
    virtual bool trusts(StageResult& /*result*/) { return true; }
    /// When the stage has succeeded, from the cache or not, and before any other stage reads its outputs.
    virtual void check(StageResult& /*result*/) {}
    /// Asked while the tool runs too. While it is undecided, the outputs are held back. If refuted, the stage runs
    /// again.
    virtual Verdict verdict() { return Verdict::holds; }
    /// When a result that was made just now can be cached. It may store it under further keys.
    virtual void store(const StageResult& /*result*/) {}
};

/// Returns null for a stage that it has nothing to do with.
using MakeHook = std::unique_ptr<StageHook> (*)(StageRun&);

}  // namespace cudac::execute
