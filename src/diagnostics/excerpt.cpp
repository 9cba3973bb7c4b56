#include "diagnostics/excerpt.hpp"

#include <fmt/format.h>

#include "os/io.hpp"
#include "support/error.hpp"

namespace cudac::diagnostics {
namespace {

/// The places of the characters that preprocessing keeps: neither white space nor in a comment.
std::vector<std::size_t> places_of_code(std::string_view line) {
    std::vector<std::size_t> places;
    bool in_string = false;
    for (std::size_t at = 0; at < line.size(); ++at) {
        if (line[at] == '"' && !line.substr(0, at).ends_with('\\')) in_string = !in_string;
        if (!in_string && line.substr(at).starts_with("//")) break;
        if (!in_string && line.substr(at).starts_with("/*"))
            at = std::min(line.find("*/", at + 2), line.size()) + 1;
        else if (!contains(white_space, line[at]))
            places.push_back(at);
    }
    return places;
}

/// Where the caret belongs in the written line. That is known if the two lines agree from it to their start or end.
std::optional<std::size_t> caret_in(std::string_view written, const Quotation& quotation) {
    const auto ours = places_of_code(written);
    const auto theirs = places_of_code(quotation.text);
    const auto before = static_cast<std::size_t>(std::ranges::find(theirs, quotation.caret) - theirs.begin());
    const auto is_same = [&](std::size_t their, std::size_t our) { return quotation.text[their] == written[our]; };
    const auto agreeing = [&](auto their, auto their_end, auto our, auto our_end) {
        return static_cast<std::size_t>(std::mismatch(their, their_end, our, our_end, is_same).first - their);
    };
    if (before == theirs.size()) return std::nullopt;
    if (agreeing(theirs.begin(), theirs.end(), ours.begin(), ours.end()) > before) return ours[before];
    const auto after = theirs.size() - before;
    if (agreeing(theirs.rbegin(), theirs.rend(), ours.rbegin(), ours.rend()) >= after) return ours[ours.size() - after];
    return std::nullopt;
}

/// As wide as the text, on a terminal too.
std::string blank_under(std::string_view text) {
    std::string blank;
    for (const char c : text) {
        if ((static_cast<unsigned char>(c) & 0xC0U) != 0x80) blank += c == '\t' ? c : ' ';
    }
    return blank;
}

}  // namespace

std::string numbered_excerpt(const std::string& file, unsigned line, unsigned around,
                             const std::optional<Quotation>& quotation) try {
    constexpr std::size_t longest_line = 200;
    const os::MappedFile content(file);
    auto rest = content.bytes();
    if (constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF"; rest.starts_with(byte_order_mark))
        rest.remove_prefix(byte_order_mark.size());
    std::string excerpt;
    unsigned number = 1;
    for (; !rest.empty() && number <= line + around; ++number) {
        auto text = take_line(rest);
        if (number + around < line) continue;
        text = text.substr(0, text.find('\r'));
        excerpt += fmt::format("{}{:5} | {}\n", number == line ? '>' : ' ', number, text.substr(0, longest_line));
        const auto caret = number == line && quotation ? caret_in(text, *quotation) : std::nullopt;
        if (caret && *caret < longest_line)
            excerpt += fmt::format("{:6} | {}^\n", "", blank_under(text.substr(0, *caret)));
    }
    return line > 0 && number > line ? excerpt : "";
} catch (const Failure&) {
    return "";
}

}  // namespace cudac::diagnostics
