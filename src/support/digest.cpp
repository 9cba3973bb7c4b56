#include "support/digest.hpp"

// OpenSSL's EVP interface spends longer starting up than a whole cache hit takes.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

namespace cudac {

std::string Digest::hex() const {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string text;
    for (const char c : bytes) {
        const auto byte = static_cast<unsigned char>(c);
        text += digits[byte / 16];
        text += digits[byte % 16];
    }
    return text;
}

Hasher::Hasher() : state_(std::make_unique<SHA256_CTX>()) { SHA256_Init(state_.get()); }

Hasher::~Hasher() = default;

void Hasher::update(std::string_view bytes) { SHA256_Update(state_.get(), bytes.data(), bytes.size()); }

Hasher& Hasher::add(std::string_view field) {
    update(concat(field.size(), ':'));
    update(field);
    return *this;
}

Hasher& Hasher::add(const Words& words) {
    update(concat(words.size(), '['));
    for (const auto& word : words) add(word);
    return *this;
}

Digest Hasher::digest() const {
    SHA256_CTX finished = *state_;
    Digest result;
    SHA256_Final(reinterpret_cast<unsigned char*>(result.bytes.data()), &finished);
    return result;
}

Digest digest_of(std::string_view bytes) {
    Hasher hasher;
    hasher.update(bytes);
    return hasher.digest();
}

}  // namespace cudac
