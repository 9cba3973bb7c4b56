// A host edit changes cicc's input, but seldom the device code in it. While cicc's optimiser works, a spare core runs
// the front end again, with -lto. If all that this second run writes has been seen before, the real cicc is stopped,
// and the PTX comes from the cache.
//
// It is off by default, because it is not right by construction and has no guard. cicc hands its optimiser a module in
// memory, and writes that nowhere. The IR of -lto has been through some optimisation, and has lost such things as
// branches to __builtin_unreachable(). The device text has those, but is only a rendering of the code for people.
#pragma once

#include "support/digest.hpp"
#include "support/text.hpp"

namespace cudac::shortcuts {

/// The digest of what `cicc -lto` wrote, given the paths of its IR, device text and stub.
Digest digest_of_front_end(const Words& paths);

}  // namespace cudac::shortcuts
