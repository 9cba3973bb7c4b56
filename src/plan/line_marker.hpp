// The lines by which preprocessed text says where it came from: # 12 "file.h" 1 3
#pragma once

#include "support/text.hpp"

namespace cudac::plan {

struct LineMarker {
    std::uint64_t line = 0;
    std::string_view file;   ///< Escaped as a C string, without the quotes. Empty if the marker names none.
    std::string_view flags;  ///< 3 says that the file is a system header.
};

/// Nothing if the line is no marker.
inline std::optional<LineMarker> read_line_marker(std::string_view line) {
    if (line.size() < 3 || !line.starts_with("# ") || !is_digit(line[2])) return std::nullopt;
    LineMarker marker{leading_number(line.substr(2)), {}, {}};
    if (const auto opening = line.find('"'), closing = line.rfind('"'); opening != closing) {
        marker.file = line.substr(opening + 1, closing - opening - 1);
        marker.flags = line.substr(closing + 1);
    }
    return marker;
}

}  // namespace cudac::plan
