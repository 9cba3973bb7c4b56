// The setting kernels.only: which kernels the user wants.
#pragma once

#include "support/text.hpp"

namespace cudac::modes {

/// The texts between its semicolons, with each @FILE replaced by that file's lines. Throws UsageError.
Words read_patterns(std::string_view setting);
/// The same setting for a process in another directory.
std::string with_absolute_files(std::string_view setting, const std::string& directory);

/// Whether the kernel's mangled or readable name contains one of the patterns, in which `*` stands for any text.
bool is_chosen(const std::string& symbol, const Words& patterns);

/// One for each pattern that none of these kernels matches, with the nearest names.
Words warn_of_unmatched(const Words& patterns, const Words& symbols);

}  // namespace cudac::modes
