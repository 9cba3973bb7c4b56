// The grammar of THEANO_FLAGS and --set: KEY=VALUE items between commas.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "support/text.hpp"

namespace cudac::config {

/// The most that a settings file, a flag string or an interpolated value may hold.
constexpr std::size_t largest_text = 1U << 20U;

struct FlagString {
    std::vector<std::pair<std::string, std::string>> assignments;
    Words without_value;
};

/// Quotes keep commas. A backslash is plain unless a backslash, comma or quote follows, and `#` starts a comment
/// only at the start of an item. Throws UsageError at an open quote.
FlagString read_flag_string(std::string_view text);

}  // namespace cudac::config
