// A SHA-256 value, which names everything in the cache.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace cudac {

struct Digest {
    std::array<char, 32> bytes{};

    [[nodiscard]] std::string_view view() const { return {bytes.data(), bytes.size()}; }
    [[nodiscard]] std::string hex() const;
    bool operator==(const Digest&) const = default;
};

std::optional<Digest> digest_from_hex(std::string_view hex);

}  // namespace cudac
