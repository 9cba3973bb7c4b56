#include "os/hasher.hpp"
#include "plan/line_marker.hpp"
#include "snapshot/cuts.hpp"

namespace cudac::snapshot {
namespace {

/// A line marker and the lines up to the next one.
struct Piece {
    std::size_t start = 0;
    plan::LineMarker marker;
    std::string_view body;
    bool starts_tail = false;
};

std::vector<Piece> pieces_of(std::string_view text) {
    constexpr std::size_t large_header = 100'000;
    constexpr std::size_t least_gain = 4'000;
    std::vector<Piece> pieces;
    std::vector<std::size_t> entered;
    std::size_t last_cut = 0;
    for (std::size_t start = 0; start < text.size();) {
        auto rest = text.substr(start);
        const auto marker = plan::read_line_marker(take_line(rest));
        if (!marker || marker->file.empty()) break;
        const auto body_start = text.size() - rest.size();
        const auto end = std::min(text.find("\n# ", body_start - 1), text.size() - 1) + 1;
        Piece piece{start, *marker, text.substr(body_start, end - body_start)};
        if (marker->flags.starts_with(" 1")) entered.push_back(start);
        if (marker->flags.starts_with(" 2") && !entered.empty()) {
            piece.starts_tail =
                start - entered.back() > large_header || (entered.size() == 1 && start - last_cut > least_gain);
            entered.pop_back();
        }
        if (piece.starts_tail) last_cut = start;
        pieces.push_back(piece);
        start = end;
    }
    return pieces;
}

/// Within a raw string, a line that looks like a marker is none.
bool ends_within_raw_string(std::string_view body) {
    constexpr std::size_t longest_delimiter = 16;
    for (auto at = body.find("R\""); at != std::string_view::npos; at = body.find("R\"", at + 1)) {
        const auto after = body.substr(at + 2, longest_delimiter + 1);
        const auto end = after.find_first_of("( )\\\n");
        if (end != std::string_view::npos && after[end] == '(' &&
            !contains(body.substr(at + 2 + end), fmt::format("){}\"", after.substr(0, end))))
            return true;
    }
    return false;
}

std::ptrdiff_t count_lines(std::string_view text) {
    // At -O2, gcc makes vector code only of a loop whose length it knows.
    constexpr std::size_t block = 128;
    std::ptrdiff_t lines = 0;
    for (; text.size() >= block; text.remove_prefix(block)) {
        std::uint8_t in_block = 0;
        for (std::size_t i = 0; i < block; ++i) in_block += static_cast<std::uint8_t>(text[i] == '\n');
        lines += in_block;
    }
    return lines + std::ranges::count(text, '\n');
}

}  // namespace

void add_digests(std::vector<Cut>& cuts, std::string_view text, std::size_t start) {
    os::Hasher hasher;
    for (auto& cut : cuts) {
        hasher.update(text.substr(start, cut.offset - start));
        cut.digest = hasher.digest();
        start = cut.offset;
    }
}

std::vector<Cut> cuts_of_preprocessed(std::string_view text) {
    std::vector<Cut> cuts;
    for (const auto& piece : pieces_of(text)) {
        if (piece.starts_tail) cuts.push_back({piece.start, piece.start});
    }
    add_digests(cuts, text, 0);
    return cuts;
}

SharedHead share_head(std::string_view text, const std::string& stand_in) {
    const auto pieces = pieces_of(text);
    if (pieces.empty() || contains(pieces[0].marker.file, '\\') || !pieces[0].marker.flags.empty()) return {};
    SharedHead head{std::string(pieces[0].marker.file)};
    // The second line overwrites the first in the tool's buffers.
    head.text = fmt::format("# {0} \"{1}\"\n# {0} \"{2}\"\n\n\n", pieces[0].marker.line, stand_in,
                            std::string(stand_in.size(), 'y'));
    head.prologue = head.text.size();
    head.text.reserve(text.size());
    head.has_relative_paths = std::any_of(pieces.begin(), pieces.end(), [](const Piece& piece) {
        return !starts_with_any(piece.marker.file, {"/", "<"});
    });
    for (const auto& [start, marker, body, starts_tail] : pieces) {
        if (starts_tail && head.text.size() > (head.cuts.empty() ? head.prologue : head.cuts.back().offset))
            head.cuts.push_back({head.text.size(), start});
        if (trim(body).empty()) continue;
        if (marker.file == head.source || ends_within_raw_string(body)) break;
        const auto nesting = starts_with_any(marker.flags, {" 1", " 2"}) ? 2 : 0;
        fmt::format_to(std::back_inserter(head.text), "# {} \"{}\"{}\n", marker.line, marker.file,
                       marker.flags.substr(nesting));
        head.text += body;
    }
    add_digests(head.cuts, head.text, 0);
    return head;
}

std::string SharedHead::input(std::string_view original, const Cut& cut) const {
    const auto head = std::string_view(text).substr(0, cut.offset);
    const auto blank_lines =
        std::max<std::ptrdiff_t>(count_lines(original.substr(0, cut.skipped)) - count_lines(head), 0);
    const auto tail = original.substr(cut.skipped);
    std::string whole;
    whole.reserve(head.size() + blank_lines + tail.size());
    whole.append(head).append(blank_lines, '\n').append(tail);
    return whole;
}

}  // namespace cudac::snapshot
