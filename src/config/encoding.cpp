#include "config/encoding.hpp"

#include "support/error.hpp"
#include "support/text.hpp"

namespace cudac::config {
namespace {

void append_utf8(std::string& text, unsigned code) {
    const unsigned trailing = (code >= 0x80 ? 1U : 0U) + (code >= 0x800 ? 1U : 0U) + (code >= 0x10000 ? 1U : 0U);
    const unsigned lead = trailing == 0 ? 0 : 0xFF80U >> trailing;
    text += static_cast<char>(lead | code >> (6 * trailing));
    for (unsigned left = trailing; left > 0; --left)
        text += static_cast<char>(0x80U | (code >> (6 * (left - 1)) & 0x3FU));
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
    if (bytes.size() % 2 != 0) throw UsageError("it looks like UTF-16, but ends in half a character");
    const auto unit = [&](std::size_t at) {
        const unsigned first = static_cast<unsigned char>(bytes[at]);
        const unsigned second = static_cast<unsigned char>(bytes[at + 1]);
        return big_endian ? first << 8U | second : second << 8U | first;
    };
    std::string text;
    for (std::size_t at = 0; at < bytes.size(); at += 2) {
        unsigned code = unit(at);
        if (code >> 10U == 0x36 && at + 2 < bytes.size() && unit(at + 2) >> 10U == 0x37) {
            at += 2;
            code = 0x10000 + ((code & 0x3FFU) << 10U | (unit(at) & 0x3FFU));
        }
        append_utf8(text, code);
    }
    return text;
}

std::string to_utf8(std::string_view bytes) {
    if (bytes.size() >= 2) {
        if (bytes.starts_with("\xFF\xFE") || (bytes[0] != 0 && bytes[1] == 0)) return from_utf16(bytes, false);
        if (bytes.starts_with("\xFE\xFF") || (bytes[0] == 0 && bytes[1] != 0)) return from_utf16(bytes, true);
    }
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
