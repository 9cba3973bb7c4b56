#include "config/encoding.hpp"

#include <utf8/checked.h>

#include <bit>
#include <iterator>

#include "support/error.hpp"
#include "support/text.hpp"

namespace cudac::config {
namespace {

/// The first unit is the byte order mark, and reads as U+FEFF if the order is this machine's.
std::string from_utf16(std::string_view bytes) {
    if (bytes.size() % 2 != 0) throw UsageError("it starts as UTF-16, but ends in half a character");
    std::u16string units(bytes.size() / 2, 0);
    bytes.copy(reinterpret_cast<char*>(units.data()), bytes.size());
    if (units[0] != u'\uFEFF')
        std::ranges::transform(units, units.begin(), [](char16_t unit) { return std::rotl<std::uint16_t>(unit, 8); });
    std::string text;
    try {
        utf8::utf16to8(units.begin(), units.end(), std::back_inserter(text));
    } catch (const utf8::exception&) {
        throw UsageError("it starts as UTF-16, but holds half a surrogate pair");
    }
    return text;
}

}  // namespace

std::string plain_text(std::string_view bytes) {
    auto text = starts_with_any(bytes, {"\xFF\xFE", "\xFE\xFF"}) ? from_utf16(bytes) : std::string(bytes);
    if (contains(text, '\0'))
        throw UsageError("it holds NUL bytes. Save it as UTF-8, or as UTF-16 with a byte order mark");
    if (text.ends_with('\x1A')) text.pop_back();
    for (const auto& [odd, plain] : {std::pair{"\r\n", "\n"},
                                     {"\r", "\n"},
                                     {"\uFEFF", ""},
                                     {"\u200B", ""},
                                     {"\u00A0", " "},
                                     {"\u201C", "\""},
                                     {"\u201D", "\""},
                                     {"\u2018", "'"}}) {
        text = replace_all(text, odd, plain);
    }
    return text;
}

}  // namespace cudac::config
