#include <bit>

#include "os/hasher.hpp"
#include "snapshot/cuts.hpp"

namespace cudac::snapshot {
namespace {

/// The tail must start on a page, in a buffer that malloc has aligned to this.
constexpr std::size_t alignment = 16;

bool may_pad(std::string_view text) {
    // The pragma compares the source's date with another file's.
    return !ends_with_any(trim(text), {"\\", "?\?/"}) && !contains(text, "GCC dependency");
}

std::size_t padded_size(std::size_t size) {
    // Four pages of the largest size.
    constexpr std::size_t least_padding = 256U << 10U;
    constexpr std::size_t least_room = 64U << 10U;
    return std::bit_ceil(std::max(size + 1, least_room)) + least_padding;
}

std::vector<std::size_t> ends_of_includes(std::string_view text) {
    std::vector<std::size_t> ends;
    for (auto rest = text; !rest.empty();) {
        const auto line = trim(take_line(rest));
        if (line.starts_with('#') && trim(line.substr(1)).starts_with("include"))
            ends.push_back(text.size() - rest.size());
    }
    return ends;
}

/// gcc's output keeps the column of each line's first token.
bool may_indent(std::string_view text) {
    const auto line = trim(take_line(text));
    if (!line.starts_with("/*")) return line.empty() || starts_with_any(line, {"//", "#include", "#if", "#define"});
    const auto end = line.find("*/", 2);
    return end == std::string_view::npos || end + 2 == line.size();
}

}  // namespace

std::vector<Cut> cuts_of_source(std::string_view padded) {
    if (!may_pad(padded)) return {};
    std::vector<Cut> cuts{{alignment, alignment}};
    for (const auto line_end : ends_of_includes(padded)) {
        const auto end = (line_end + alignment - 1) / alignment * alignment;
        if (end > cuts.back().offset) cuts.push_back({end, end});
    }
    add_digests(cuts, padded, 0);
    return cuts;
}

std::vector<Cut> shared_cuts_of_source(std::string_view text) {
    // Few sources agree for longer, and each head that two of them happen to share takes a place.
    constexpr std::size_t most_cuts = 5;
    if (!may_pad(text) || !may_indent(text)) return {};
    auto ends = ends_of_includes(text);
    ends.insert(ends.begin(), 0);
    ends.resize(std::min(ends.size(), most_cuts));
    std::vector<Cut> cuts;
    for (const auto end : ends) {
        const auto spaces = alignment - end % alignment;
        const auto size = fmt::to_string(padded_size(spaces + text.size()));
        cuts.push_back({spaces + end, end, os::Hasher().add(size).add(text.substr(0, end)).digest()});
    }
    return cuts;
}

std::string padded_source(std::string_view text) {
    // gcc 12 miscounts lines after a very long one.
    constexpr std::size_t line_size = 64;
    std::string padded(text);
    padded += '\n';
    const auto first = padded.size() / line_size * line_size + line_size - 1;
    padded.resize(padded_size(text.size()), ' ');
    for (auto at = first; at < padded.size(); at += line_size) padded[at] = '\n';
    return padded;
}

std::string padded_source(std::string_view text, const Cut& shared_cut) {
    return padded_source(std::string(shared_cut.offset - shared_cut.skipped, ' ').append(text));
}

}  // namespace cudac::snapshot
