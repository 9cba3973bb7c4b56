// `#pragma once` skips a second header with the same text, but only if gcc finds the same date on both, or clang the
// same inode. So for such twins the text alone does not decide the result.
#pragma once

#include "cache/facts.hpp"

namespace cudac::cache {

/// Of the files that are known by their digests, those that may be once-only and have a copy among the others.
Words twin_headers(const Facts& facts);

}  // namespace cudac::cache
