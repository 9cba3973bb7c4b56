// nvcc.cudafe=heuristic: a .cu source with no device code goes straight to the host compiler.
#pragma once

#include "command/compose.hpp"
#include "driver/session.hpp"

namespace cudac::builder {

/// The recipe, with a C++ wrapper in the place of each source whose own text shows no need for nvcc.
command::Recipe propose_bypass(const command::Recipe& recipe, const driver::Session& session);

/// Replaces a wrapper with its original from `sources` if the source's headers need nvcc, or cannot be listed.
command::Recipe confirm_bypass(command::Recipe proposal, const Words& sources, const driver::Session& session);

}  // namespace cudac::builder
