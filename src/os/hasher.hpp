// SHA-256, from the system's library.
#pragma once

#include <memory>

#include "support/digest.hpp"
#include "support/text.hpp"

namespace cudac::os {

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
    struct State;
    std::unique_ptr<State> state_;
};

Digest digest_of(std::string_view bytes);

}  // namespace cudac::os
