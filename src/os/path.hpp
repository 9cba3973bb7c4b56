// Paths as text, by this system's rules. Nothing here looks at the disk.
#pragma once

#include <string>
#include <string_view>

namespace cudac::path {

bool is_absolute(std::string_view path);
/// Whether it is more than a bare name.
bool has_directory(std::string_view path);

/// With `home` in the place of a leading ~.
std::string with_home(std::string_view path, std::string_view home);
/// `tail` alone if it is absolute.
std::string join(std::string_view directory, std::string_view tail);
/// "." for a bare name.
std::string parent(std::string_view path);
std::string name(std::string_view path);
std::string stem(std::string_view path);
/// With its dot.
std::string extension(std::string_view path);
/// Without ".", ".." and a closing slash.
std::string normal(std::string_view path);
bool is_within(std::string_view path, std::string_view directory);
std::string relative(std::string_view path, std::string_view from);

}  // namespace cudac::path
