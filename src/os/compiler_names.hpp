// The names by which compilers go. The interceptor uses this too, so it must not allocate or throw.
#pragma once

#include <string_view>

namespace cudac::os {

constexpr std::string_view after_last(std::string_view text, char separator) {
    text.remove_prefix(text.rfind(separator) + 1);
    return text;
}

/// "g++" for /usr/bin/x86_64-linux-gnu-g++-12.
constexpr std::string_view without_target_and_version(std::string_view program) {
    auto name = after_last(program, '/');
    if (const auto dash = name.find_last_not_of("0123456789."); dash != std::string_view::npos && name[dash] == '-')
        name.remove_suffix(name.size() - dash);
    return after_last(name, '-');
}

/// gcc, g++, cc, c++, clang or clang++, with any target before it and any version after it.
constexpr bool names_host_compiler(std::string_view program) {
    const auto name = without_target_and_version(program);
    return name == "gcc" || name == "g++" || name == "cc" || name == "c++" || name == "clang" || name == "clang++";
}

}  // namespace cudac::os
