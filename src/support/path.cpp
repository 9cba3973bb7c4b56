#include "support/path.hpp"

#include <filesystem>

#include "support/text.hpp"

namespace cudac::path {

std::string join(std::string_view directory, std::string_view tail) {
    if (directory.empty() || is_absolute(tail)) return std::string(tail);
    return concat(directory, directory.ends_with('/') ? "" : "/", tail);
}

std::string parent(std::string_view path) {
    const auto slash = path.rfind('/');
    if (slash == std::string_view::npos) return ".";
    return std::string(path.substr(0, std::max<std::size_t>(slash, 1)));
}

std::string name(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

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
    auto result = std::filesystem::path(path).lexically_normal().generic_string();
    if (result.size() > 1 && result.ends_with('/')) result.pop_back();
    return result;
}

bool is_within(std::string_view path, std::string_view directory) {
    if (directory.empty() || !path.starts_with(directory)) return false;
    return path.size() == directory.size() || directory.ends_with('/') || path[directory.size()] == '/';
}

std::string relative(std::string_view path, std::string_view from) {
    return std::filesystem::path(path).lexically_relative(from).generic_string();
}

}  // namespace cudac::path
