// Sorts mixed flags into nvcc's, the host compiler's and the linker's. Every word here is literal text.
#pragma once

#include "flags/options.hpp"

namespace cudac::flags {

enum class Shell : std::uint8_t { posix, cmd };

struct Groups {
    Items nvcc;
    Words host;
    std::vector<Words> linker;  ///< An option and its values stay together.
    Words libraries;
    /// Libraries, by name and by file, that stand among the linker's flags because their place there counts.
    Words placed_libraries;
    Words placed_files;
    Words stray;  ///< Neither a flag nor a flag's value.
    Words
        unknown;  ///< Those of `host` that are more likely a slip for one of nvcc's, if the host compiler is like gcc.
};

Groups sort_flags(const Words& words, Shell shell = Shell::posix);

/// Removes the first flag from the words, with its value if that is a word of its own, and returns them.
Words take_flag(std::span<const std::string>& words);

/// Adds flags that win over those there: a later -O or -ccbin replaces an earlier one, and any
/// architecture option replaces all the earlier ones.
void add_flags(Groups& groups, const Groups& later);

/// Cuts the `nvcc.flags` setting at white space. Quotes keep a word together, and stay in a -D.
/// A backslash is a plain character, as in a Windows path.
Words cut_setting(std::string_view text);

/// Throws UsageError that says what to write instead.
[[noreturn]] void refuse_stray_word(const std::string& word);
[[noreturn]] void refuse_unknown_flag(const std::string& word);

}  // namespace cudac::flags
