// Which lines of a C++ text can learn their own number, once __LINE__ has been expanded.
//
// Only through a builtin, such as __builtin_LINE(). In an ordinary statement that gives its own line, as in glibc's
// assert. But in a default argument it gives the caller's line, and in a member's initialiser the constructor's, and
// those can be reached with no word that shows it. So two forms are known to be safe, and with any other, every line
// counts:
//
// 1. A call in a statement that initialises nothing: `check(a, __builtin_LINE());`.
// 2. A default argument of a static function named `current`, as in PyTorch's SourceLocation. Nothing calls that
//    without naming it, so each call of `current` must then have the first form.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace cudac::passes {

/// The line of each token in the statements that ask. Nothing if any line may.
std::optional<std::vector<std::uint64_t>> lines_that_ask(const std::vector<std::string_view>& texts);

/// Whether a text has a word by which it could ask at all.
bool mentions_lines(std::string_view text);

}  // namespace cudac::passes
