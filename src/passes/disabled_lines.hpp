// cudafe++ leaves the bodies of device functions in the host code, under `#if 0`. This finds those lines.
#pragma once

#include "support/text.hpp"

namespace cudac::passes {

inline bool starts_raw_string(std::string_view line) {
    constexpr std::size_t longest_delimiter = 16;
    for (auto at = line.find("R\""); at != std::string_view::npos; at = line.find("R\"", at + 1)) {
        const auto after = line.substr(at + 2, longest_delimiter + 1);
        const auto end = after.find_first_of("( )\\");
        if (end != std::string_view::npos && after[end] == '(') return true;
    }
    return false;
}

class DisabledLines {
  public:
    /// The reason to give when `is_sure` is false.
    static constexpr const char* doubt = "the host code has a raw string or a continued line";

    /// Whether the line is such a one. Those that start and end the group are too.
    bool holds(std::string_view line) {
        const bool is_disabled = depth_ > 0 || line == "#if 0";
        if (is_disabled && line.starts_with("#if")) ++depth_;
        if (is_disabled && line.starts_with("#endif")) --depth_;
        if ((is_disabled && line.starts_with("#el")) || starts_raw_string(line) || line.ends_with('\\'))
            is_sure_ = false;
        return is_disabled;
    }

    /// At the text's end: whether the compiler has skipped just the same lines.
    [[nodiscard]] bool is_sure() const { return is_sure_ && depth_ == 0; }

  private:
    unsigned depth_ = 0;
    bool is_sure_ = true;
};

}  // namespace cudac::passes
