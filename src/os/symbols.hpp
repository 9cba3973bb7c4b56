#pragma once

#include <optional>
#include <string>

namespace cudac::os {

/// The C++ name that a mangled symbol stands for; nothing if it is not one.
std::optional<std::string> demangle(const std::string& symbol);

}  // namespace cudac::os
