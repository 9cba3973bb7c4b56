#include "os/hasher.hpp"

namespace cudac::os {

Hasher& Hasher::add(std::string_view field) {
    update(std::to_string(field.size()) + ':');
    update(field);
    return *this;
}

Hasher& Hasher::add(const Words& words) {
    update(std::to_string(words.size()) + '[');
    for (const auto& word : words) add(word);
    return *this;
}

Digest digest_of(std::string_view bytes) {
    Hasher hasher;
    hasher.update(bytes);
    return hasher.digest();
}

}  // namespace cudac::os
