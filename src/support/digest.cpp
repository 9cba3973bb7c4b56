#include "support/digest.hpp"

#include <fmt/format.h>

#include <bit>

namespace cudac {

std::string Digest::hex() const {
    return fmt::format("{:02x}", fmt::join(std::bit_cast<std::array<unsigned char, sizeof bytes>>(bytes), ""));
}

}  // namespace cudac
