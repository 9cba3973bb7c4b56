#include "os/hasher.hpp"

// OpenSSL's EVP interface spends longer starting up than a whole cache hit takes.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

namespace cudac::os {

struct Hasher::State : SHA256_CTX {};

Hasher::Hasher() : state_(std::make_unique<State>()) { SHA256_Init(state_.get()); }

Hasher::~Hasher() = default;

void Hasher::update(std::string_view bytes) { SHA256_Update(state_.get(), bytes.data(), bytes.size()); }

Digest Hasher::digest() const {
    State finished = *state_;
    Digest result;
    SHA256_Final(reinterpret_cast<unsigned char*>(result.bytes.data()), &finished);
    return result;
}

}  // namespace cudac::os
