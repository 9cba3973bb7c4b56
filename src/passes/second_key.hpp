// What the shortcuts that give a host compile a second, looser key have in common.
#pragma once

#include "engine/pass.hpp"

namespace cudac::passes {

/// A later one may have new ways to show the text that such a key leaves out.
constexpr unsigned newest_known_gcc = 15;

/// A message may quote any line, so only a silent compile is stored under a second key.
inline bool was_silent(const launch::Site& /*site*/, const launch::Attempt& /*attempt*/, const launch::Draft& draft) {
    return draft.result.exit.out.empty() && draft.result.exit.err.empty();
}

inline engine::Expansion note_warning(const launch::Site& site, launch::Attempt& attempt, launch::Draft& draft) {
    if (attempt.second_key && !was_silent(site, attempt, draft))
        attempt.note_miss(attempt.second_key->shortcut, "the host compiler printed a warning");
    return {};
}

}  // namespace cudac::passes
