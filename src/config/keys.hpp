// The one table of settings, and the types of their values.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "config/values.hpp"

namespace cudac::config {

enum class Type : std::uint8_t {
    boolean,
    count,
    positive,
    size,
    share,
    text,
    path,
    flags,
    device,
    optional_device,
    cudafe,
    when,
    url
};

/// Theano's keys shape `build` and `run`, and mean nothing to `cudac nvcc`.
enum class Origin : std::uint8_t { cudac, theano };

using Field = std::variant<bool Values::*, std::uint64_t Values::*, std::string Values::*, double Values::*>;

struct Key {
    std::string_view name;
    Field field;
    Origin origin;
    Type type;
    const char* default_text;  ///< Null where the default depends on the machine or on another setting.
    std::string_view help;
};

using Value = std::variant<bool, std::uint64_t, std::string, double>;

std::span<const Key> key_table();
const Key* find_key(std::string_view name);

/// False for a path setting's values that are no path: nothing, AUTO, auto, and a host compiler to look for in PATH.
bool is_path(const Key& key, std::string_view text);

/// A checkout's cudac.ini cannot set it.
inline bool is_personal(std::string_view name) { return name == "project_settings" || name == "kernels.only"; }

/// Theano's settings for running graphs, which mean nothing to a compiler. `name` is in lower case.
bool is_run_time_key(std::string_view name);

/// Throws UsageError that says what is allowed.
Value read_value(Type type, std::string_view text, const std::string& home);
std::string to_text(const Value& value);

}  // namespace cudac::config
