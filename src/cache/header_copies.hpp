// `#pragma once` skips a second header with the same text, but only if gcc finds the same second in both dates, or
// clang the same inode. So for such copies the text alone does not decide the result: which of them agree counts too.
//
// An installer dates each file as it writes it, so in its temporary folders that is a matter of chance, and no two
// installs of PyTorch agree. There the dates do not count for a header that only declares names, since a second reading
// only declares them again. A result that is then found is the compiler's own, from the same command and the same
// bytes, and this install could as well have given it. Its depfile may list other copies than a new one would.
#pragma once

#include "cache/dependencies.hpp"

namespace cudac::cache {

/// Fills in `copies`, from the files that are known by their digests, and the stamps with which they were opened.
void add_header_copies(Dependencies& dependencies, const std::map<std::string, os::Stamp>& opened);

/// The first of some copies that a compiler would now tell apart in another way; empty if there is none.
std::string find_regrouped_copies(const Dependencies& dependencies);

/// Whether it starts with `#pragma once`, or lies wholly in an `#ifndef` whose name it defines at once.
bool has_include_guard(std::string_view header);

/// The names in its `#include <...>` lines, if a once-only header has nothing else but namespaces, forward declarations
/// and aliases of one word. An `#if` may enclose all of it, if its other branch is an `#error`.
std::optional<Words> includes_if_only_declaring(std::string_view header);

}  // namespace cudac::cache
