// Architectures as people write them, and as nvcc wants them.
#pragma once

#include "flags/options.hpp"

namespace cudac::flags {

/// From the items of --arch: `80`, `sm_90a`, `8.6+PTX`, `compute_90`, `all` or `all-major`.
/// One alone gets PTX too, as with nvcc's -arch; in a list only those marked +PTX do.
Items architecture_options(const Words& names);

/// The targets that the options name outright: "sm_90", "compute_90".
Words named_architectures(const Items& options);

}  // namespace cudac::flags
