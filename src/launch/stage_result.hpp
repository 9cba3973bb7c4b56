// What came of one stage, and its form in the cache.
#pragma once

#include "cache/action_cache.hpp"
#include "plan/stage.hpp"

namespace cudac::launch {

/// `skipped` means that there is no result: the stage was cancelled, or never started.
enum class Status : std::uint8_t { skipped, ran, cached, failed };

/// How a stage's result came about. It is stored with the result, so that `verify` can check a hit stage by stage.
struct Provenance {
    std::vector<Digest> keys;               ///< Of the cache entries that hold the result.
    std::map<std::string, Digest> outputs;  ///< By their names in the scratch directory.
    /// Set if the stage made a random module id: its seed, which is empty on toolkits that take none.
    std::optional<std::string> random_seed;
    // Only under a mode.
    Words kernels;  ///< The symbols of all that the stage has found.
    Words left_out;
    std::map<std::string, Digest> machine_code;  ///< By symbol.

    static auto fields(auto& self) {
        return std::tie(self.keys, self.outputs, self.random_seed, self.kernels, self.left_out, self.machine_code);
    }
};

struct StageResult {
    Status status = Status::skipped;
    os::Exit exit = {};
    double start_ms = 0;
    double duration_ms = 0;
    std::uint64_t saved_ms = 0;  ///< What it takes with no cache and no resuming, if it had either.
    bool is_remote = false;
    std::string reason = {};  ///< Why it ran.
    Words shortcuts = {};
    std::vector<plan::MissedShortcut> missed = {};
    double spent_ms = 0;  ///< With the attempts that were given up.
    /// An encoded Provenance. Only `verify` needs it, so a plain hit does not decode it.
    std::string provenance = {};

    [[nodiscard]] bool has_succeeded() const { return status == Status::ran || status == Status::cached; }
};

/// A cached result at any level holds one transcript for each of its stages.
inline void add_stage(cache::Result& result, const StageResult& stage) {
    const auto duration_ms = std::max(stage.saved_ms, static_cast<std::uint64_t>(stage.duration_ms));
    result.transcripts.push_back({stage.exit.out, stage.exit.err, duration_ms});
    result.provenances.push_back(stage.provenance);
}

inline bool holds_stages(const cache::Result& result, std::size_t count) {
    return result.transcripts.size() == count && result.provenances.size() == count;
}

/// Moves a stage out of the result.
inline StageResult take_stage(cache::Result& result, std::size_t index) {
    auto& transcript = result.transcripts.at(index);
    return {.status = Status::cached,
            .exit = {.out = std::move(transcript.out), .err = std::move(transcript.err)},
            .saved_ms = transcript.duration_ms,
            .provenance = std::move(result.provenances.at(index))};
}

}  // namespace cudac::launch
