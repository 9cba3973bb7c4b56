#include <bit>

#include "heads/cuts.hpp"

namespace cudac::heads {

std::vector<Cut> cuts_of_source(std::string_view padded) {
    // The tail must start on a page, in a buffer that malloc has aligned to this.
    constexpr std::size_t alignment = 16;
    // The pragma compares the source's date with another file's.
    if (ends_with_any(trim(padded), {"\\", "?\?/"}) || contains(padded, "GCC dependency")) return {};
    std::vector<Cut> cuts{{alignment, alignment}};
    for (auto rest = padded; !rest.empty();) {
        const auto line = trim(take_line(rest));
        const auto end = (padded.size() - rest.size() + alignment - 1) / alignment * alignment;
        if (line.starts_with('#') && trim(line.substr(1)).starts_with("include") && end > cuts.back().offset)
            cuts.push_back({end, end});
    }
    add_digests(cuts, padded, 0);
    return cuts;
}

std::string padded_source(std::string_view text) {
    // Four pages of the largest size.
    constexpr std::size_t least_padding = 256U << 10U;
    constexpr std::size_t least_room = 64U << 10U;
    // gcc 12 miscounts lines after a very long one.
    constexpr std::size_t line_size = 64;
    std::string padded(text);
    padded += '\n';
    const auto size = std::bit_ceil(std::max(padded.size(), least_room)) + least_padding;
    const auto first = padded.size() / line_size * line_size + line_size - 1;
    padded.resize(size, ' ');
    for (auto at = first; at < size; at += line_size) padded[at] = '\n';
    return padded;
}

}  // namespace cudac::heads
