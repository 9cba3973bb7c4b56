// A kernel edit changes the generated host code only in the kernel's body, which cudafe++ puts under `#if 0`, and in
// the line markers. So a host compile that `split_host` has freed of the fatbin gets a second key, which leaves both
// out.
//
// Guards: there is such a key only if every flag is known not to show line numbers, and it holds the number of each
// line whose text could see it (line_askers.hpp). No result is stored under it if the compiler printed a message, or if
// the assembly holds line numbers.
#pragma once

#include <optional>

#include "support/digest.hpp"
#include "support/text.hpp"

namespace cudac::passes {

/// The digest of generated host code, with only those line numbers that the text could observe.
/// Nothing if its lines cannot be told apart from the content of strings.
std::optional<Digest> digest_ignoring_lines(const Words& paths);

}  // namespace cudac::passes
