// Rewrites messages for reading: the user's line and the cause first, and the library's part folded away.
#pragma once

#include <vector>

#include "diagnostics/headline.hpp"

namespace cudac::diagnostics {

/// Only `text` changes. The messages have been through `UserCode::locate`. Where one line of the user's causes many
/// errors in a library, the first is shown, and the others are named or counted beneath it. Warnings come after errors.
std::vector<Diagnostic> folded(const std::vector<Diagnostic>& messages);

}  // namespace cudac::diagnostics
