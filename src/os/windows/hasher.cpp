#include "os/hasher.hpp"

#include "os/windows/win32.hpp"
#include "support/error.hpp"

namespace cudac::os {
namespace {

void require_hashing(NTSTATUS status) {
    if (status < 0) throw Failure(fmt::format("Windows cannot compute SHA-256: status {}", status));
}

BCRYPT_ALG_HANDLE open_sha256() {
    BCRYPT_ALG_HANDLE algorithm = nullptr;
    require_hashing(BCryptOpenAlgorithmProvider(&algorithm, BCRYPT_SHA256_ALGORITHM, nullptr, 0));
    return algorithm;
}

}  // namespace

struct Hasher::State {
    BCRYPT_HASH_HANDLE hash = nullptr;

    ~State() { BCryptDestroyHash(hash); }
};

Hasher::Hasher() : state_(std::make_unique<State>()) {
    static auto* const algorithm = open_sha256();
    require_hashing(BCryptCreateHash(algorithm, &state_->hash, nullptr, 0, nullptr, 0, 0));
}

Hasher::~Hasher() = default;

void Hasher::update(std::string_view bytes) {
    require_hashing(BCryptHashData(state_->hash, reinterpret_cast<UCHAR*>(const_cast<char*>(bytes.data())),
                                   static_cast<ULONG>(bytes.size()), 0));
}

Digest Hasher::digest() const {
    State finished;
    Digest result;
    require_hashing(BCryptDuplicateHash(state_->hash, &finished.hash, nullptr, 0, 0));
    require_hashing(
        BCryptFinishHash(finished.hash, reinterpret_cast<UCHAR*>(result.bytes.data()), sizeof result.bytes, 0));
    return result;
}

}  // namespace cudac::os
