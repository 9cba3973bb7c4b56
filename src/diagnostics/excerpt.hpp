#pragma once

#include "diagnostics/headline.hpp"

namespace cudac::diagnostics {

/// The numbered lines around the message's, which is marked. Empty if its file cannot be read.
std::string numbered_excerpt(const Diagnostic& diagnostic);

}  // namespace cudac::diagnostics
