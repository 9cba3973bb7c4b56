// A shared head guards its stand-ins from the second line of the input on. What cudafe++ or cicc does with them before
// that, while it reads its command line, no page can guard. But that work does not depend on the input. So before a
// shared head is made, the very tool and command compile a probe both ways: as nvcc would, and with stand-ins and the
// line markers of a shared head. The probe has each kind of symbol whose name depends on the source's. If the tool had
// hashed, measured or cut a name as it started, the two would differ.
#pragma once

#include "launch/run.hpp"

namespace cudac::snapshot {

constexpr std::string_view shared_input = "/proc/self/fd/197/input.ii";

/// `anonymous` is the run's command with stand-ins, and `names` has the real ones, one a line and the source's first.
bool passes_stand_in_probe(const launch::Site& site, const launch::Attempt& attempt, const plan::Stage& anonymous,
                           const std::string& program, const std::string& names);

}  // namespace cudac::snapshot
