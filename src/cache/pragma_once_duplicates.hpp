// `#pragma once` skips a second header with the same text, but only if gcc finds the same date on both, or clang the
// same inode. So for such duplicates the text alone does not decide the result.
#pragma once

#include "cache/dependencies.hpp"

namespace cudac::cache {

/// The files, among those known by their digests, that may be once-only and have a copy among the others.
Words pragma_once_duplicates(const Dependencies& dependencies);

}  // namespace cudac::cache
