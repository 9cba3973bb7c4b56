// Which head a run resumes after, and which one it makes.
#pragma once

#include "snapshot/cuts.hpp"

namespace cudac::snapshot {

struct Candidate {
    Cut cut;
    bool is_shared = false;  ///< It has stand-ins for the source's names, so that other sources can use it too.
    double worth = 0;        ///< In proportion to the work that it saves.
    Digest key = {};
    bool is_precompiled = false;  ///< Such a head serves any source that starts with its text.

    bool was_seen = false;  ///< Before this run; and if it is shared, by another source.
    bool was_seen_elsewhere = false;
    std::uint32_t sightings = 0;  ///< If it is precompiled: how many compiles had it before this one.
    bool was_seen_here = false;   ///< Likewise: whether this source had it.
    bool is_refused = false;      ///< It, or a shorter one of its kind, came to nothing a while ago.
    bool exists = false;
    bool is_being_made = false;

    [[nodiscard]] bool serves_others() const { return is_shared || (is_precompiled && was_seen_elsewhere); }
};

/// Each is null if there is none.
struct Choice {
    const Candidate* from = nullptr;
    const Candidate* into = nullptr;
    const Candidate* awaited = nullptr;  ///< Another run is making this one, which is better than `from`.
};

/// The candidates of each kind go from short to long.
Choice choose(const std::vector<Candidate>& candidates);

}  // namespace cudac::snapshot
