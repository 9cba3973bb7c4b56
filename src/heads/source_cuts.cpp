#include <bit>

#include "heads/cuts.hpp"

namespace cudac::heads {
namespace {

/// The column of a line's first token shows in the preprocessor's output.
bool may_be_indented(std::string_view line) {
    line = trim(line);
    const auto comment_end = line.find("*/", 2);
    return line.empty() || starts_with_any(line, {"#", "//"}) ||
           (line.starts_with("/*") && (comment_end == std::string_view::npos || comment_end + 2 == line.size()));
}

}  // namespace

std::vector<Cut> cuts_of_source(std::string_view text) {
    auto rest = text;
    // The pragma compares the source's date with another file's.
    if (!may_be_indented(take_line(rest)) || ends_with_any(trim(text), {"\\", "?\?/"}) ||
        contains(text, "GCC dependency") || contains(text, '\0') || text.ends_with('\r'))
        return {};
    std::vector<Cut> cuts{{}};
    for (rest = text; !rest.empty();) {
        const auto line = trim(take_line(rest));
        const auto end = text.size() - rest.size();
        if (line.starts_with('#') && trim(line.substr(1)).starts_with("include")) cuts.push_back({end, end});
    }
    add_digests(cuts, text, 0);
    return cuts;
}

std::string padded_source(std::string_view text) {
    // Four pages of the largest size.
    constexpr std::size_t least_padding = 256U << 10U;
    constexpr std::size_t least_room = 64U << 10U;
    std::string padded(text);
    if (!padded.ends_with('\n')) padded += '\n';
    padded.resize(std::bit_ceil(std::max(padded.size(), least_room)) + least_padding, ' ');
    return padded;
}

}  // namespace cudac::heads
