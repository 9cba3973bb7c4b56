#include "config/encoding.hpp"

#include <utf8/checked.h>

#include <bit>
#include <iterator>

#include "support/error.hpp"
#include "support/text.hpp"

namespace cudac::config {
namespace {

std::string from_utf16(std::string_view bytes, std::endian order) {
    if (bytes.size() % 2 != 0) throw UsageError("it starts as UTF-16, but ends in half a character");
    std::u16string units(bytes.size() / 2, 0);
    auto* unit_bytes = reinterpret_cast<char*>(units.data());
    for (std::size_t i = 0; i < bytes.size(); ++i) unit_bytes[order == std::endian::native ? i : i ^ 1U] = bytes[i];
    std::string text;
    try {
        utf8::utf16to8(units.begin(), units.end(), std::back_inserter(text));
    } catch (const utf8::exception&) {
        throw UsageError("it starts as UTF-16, but holds half a surrogate pair");
    }
    return text;
}

/// The first character decides: in UTF-16 it is a byte order mark, or ASCII and so has a zero byte.
std::string to_utf8(std::string_view bytes) {
    if (bytes.starts_with("\xFF\xFE") || bytes.find('\0') == 1) return from_utf16(bytes, std::endian::little);
    if (bytes.starts_with("\xFE\xFF") || bytes.starts_with('\0')) return from_utf16(bytes, std::endian::big);
    return std::string(bytes);
}

}  // namespace

std::string plain_text(std::string_view bytes) {
    auto text = to_utf8(bytes);
    if (contains(text, '\0')) throw UsageError("it holds NUL bytes. Save it as UTF-8 or UTF-16 text");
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
