// C++ names for people: demangled, and short enough for a line or a table.
#pragma once

#include <string>
#include <string_view>

namespace cudac::diagnostics {

/// The symbol itself if it is not mangled.
std::string demangled(std::string symbol);

/// Any text that holds C++ names, without the libraries' version namespaces, and with as many levels of template
/// arguments as fit in the width. It may still be wider.
std::string abbreviated(std::string_view text, std::size_t width);

/// Without return type, template arguments and parameters: "ns::fill".
std::string bare_name(std::string_view name);

/// "#3fa9c1", which stands for this name and no other.
std::string tag_of(std::string_view name);

/// A kernel's name in at most 60 characters. One that had to be shortened ends with its tag.
std::string short_name(const std::string& name);

/// With each mangled symbol replaced by its short name.
std::string with_readable_symbols(std::string_view text);

}  // namespace cudac::diagnostics
