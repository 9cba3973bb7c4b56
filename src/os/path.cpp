#include "os/path.hpp"

#include <filesystem>

#include "os/host.hpp"

namespace cudac::path {
namespace {

bool is_separator(char c) { return contains(os::host().path_separators, c); }

/// Of "/", "C:" or "C:/".
std::size_t root_length(std::string_view path) {
    const std::size_t drive = os::host().has_drives && path.size() > 1 && path[1] == ':' ? 2 : 0;
    return drive + (path.size() > drive && is_separator(path[drive]) ? 1 : 0);
}

std::size_t start_of_name(std::string_view path) {
    return std::max(path.find_last_of(os::host().path_separators) + 1, root_length(path));
}

/// Plain char would be taken for the local code page.
std::filesystem::path as_standard(std::string_view path) { return std::u8string(path.begin(), path.end()); }

std::string as_text(const std::filesystem::path& path) {
    const auto text = path.generic_u8string();
    return {text.begin(), text.end()};
}

}  // namespace

bool is_absolute(std::string_view path) { return root_length(path) > 0; }

bool has_directory(std::string_view path) { return start_of_name(path) > 0; }

std::string with_home(std::string_view path, std::string_view home) {
    const bool starts_at_home = path.starts_with('~') && (path.size() == 1 || is_separator(path[1]));
    return starts_at_home ? fmt::format("{}{}", home, path.substr(1)) : std::string(path);
}

std::string join(std::string_view directory, std::string_view tail) {
    if (directory.empty() || is_absolute(tail)) return std::string(tail);
    return std::string(directory).append(is_separator(directory.back()) ? "" : "/").append(tail);
}

std::string parent(std::string_view path) {
    const auto start = start_of_name(path);
    return start == 0 ? "." : std::string(path.substr(0, std::max(start - 1, root_length(path))));
}

std::string name(std::string_view path) { return std::string(path.substr(start_of_name(path))); }

std::string extension(std::string_view path) {
    const auto file = name(path);
    const auto dot = file.rfind('.');
    return dot == std::string::npos || dot == 0 ? "" : file.substr(dot);
}

std::string stem(std::string_view path) {
    const auto file = name(path);
    return file.substr(0, file.size() - extension(file).size());
}

std::string normal(std::string_view path) {
    auto result = as_text(as_standard(path).lexically_normal());
    if (result.size() > root_length(result) && result.ends_with('/')) result.pop_back();
    return result;
}

bool is_within(std::string_view path, std::string_view directory) {
    if (directory.empty() || !path.starts_with(directory)) return false;
    return path.size() == directory.size() || is_separator(directory.back()) || is_separator(path[directory.size()]);
}

std::string relative(std::string_view path, std::string_view from) {
    return as_text(as_standard(path).lexically_relative(as_standard(from)));
}

}  // namespace cudac::path
