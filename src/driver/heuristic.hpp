// nvcc.cudafe=heuristic: a .cu source with no device code goes straight to the host compiler.
#pragma once

#include "command/compose.hpp"
#include "driver/session.hpp"

namespace cudac::driver {

/// The recipe, with a C++ wrapper in the place of each such source. In any doubt a source stays as it is.
command::Recipe bypass_cuda_stages(const command::Recipe& recipe, const toolkit::Toolkit& toolkit, Session& session);

}  // namespace cudac::driver
