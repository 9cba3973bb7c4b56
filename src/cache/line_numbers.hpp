// Whether line numbers can reach a host compile's result, and its key where they cannot.
#pragma once

#include <optional>
#include <string>

#include "support/digest.hpp"

namespace cudac::cache {

/// The digest of generated host code as a compiler that cannot observe line numbers sees it: without kernel bodies,
/// which cudafe++ puts under `#if 0`, and without line markers. Nothing if the text itself could observe them.
std::optional<Digest> digest_ignoring_lines(const std::string& file);

/// Whether the assembly holds line numbers, or instruments that record them, whatever the flags said.
bool records_lines(const std::string& assembly_file);

}  // namespace cudac::cache
