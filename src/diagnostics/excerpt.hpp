// Source lines as the user wrote them.
#pragma once

#include "diagnostics/message_parts.hpp"

namespace cudac::diagnostics {

/// The numbered line, marked, with `around` lines on each side. Empty if the file cannot be read or has no such line.
/// The quotation's caret is drawn too, unless it points into what a macro made.
std::string numbered_excerpt(const std::string& file, unsigned line, unsigned around,
                             const std::optional<Quotation>& quotation = {});

}  // namespace cudac::diagnostics
