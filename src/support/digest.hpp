// SHA-256, which names everything in the cache.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>

#include "support/text.hpp"

struct SHA256state_st;

namespace cudac {

struct Digest {
    std::array<char, 32> bytes{};

    [[nodiscard]] std::string_view view() const { return {bytes.data(), bytes.size()}; }
    [[nodiscard]] std::string hex() const;
    bool operator==(const Digest&) const = default;
};

class Hasher {
  public:
    Hasher();
    ~Hasher();
    Hasher(const Hasher&) = delete;
    Hasher& operator=(const Hasher&) = delete;

    /// Continues a stream of bytes.
    void update(std::string_view bytes);
    /// Adds a field with its length, so that no two lists of fields run together into one stream.
    Hasher& add(std::string_view field);
    Hasher& add(const Digest& digest) { return add(digest.view()); }
    Hasher& add(const Words& words);
    [[nodiscard]] Digest digest() const;

  private:
    std::unique_ptr<SHA256state_st> state_;
};

Digest digest_of(std::string_view bytes);

}  // namespace cudac
