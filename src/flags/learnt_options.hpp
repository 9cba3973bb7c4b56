// Options that cudac's table lacks, as a newer nvcc's own help lists them.
#pragma once

#include <functional>

#include "flags/options.hpp"

namespace cudac::flags {

/// Takes such options out of mixed flags, each with its value. `help` gives the text of `nvcc --help`, and is called
/// only if some word could be one. A word that gcc takes too, such as -Wconversion, stays the host compiler's.
Items take_learnt_options(Words& words, const std::function<std::string()>& help);

}  // namespace cudac::flags
