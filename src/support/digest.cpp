#include "support/digest.hpp"

#include <fmt/format.h>

#include <bit>

namespace cudac {

std::string Digest::hex() const {
    return fmt::format("{:02x}", fmt::join(std::bit_cast<std::array<unsigned char, sizeof bytes>>(bytes), ""));
}

std::optional<Digest> digest_from_hex(std::string_view hex) {
    Digest key;
    if (hex.size() != 2 * key.bytes.size() || hex.find_first_not_of("0123456789abcdef") != std::string_view::npos)
        return std::nullopt;
    const auto value = [](char digit) { return digit <= '9' ? digit - '0' : digit - 'a' + 10; };
    for (std::size_t i = 0; i < key.bytes.size(); ++i)
        key.bytes.at(i) = static_cast<char>(value(hex[2 * i]) * 16 + value(hex[2 * i + 1]));
    return key;
}

}  // namespace cudac
