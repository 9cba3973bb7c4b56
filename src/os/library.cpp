#include "os/library.hpp"

#include "support/error.hpp"

namespace cudac::os {

Library::Library(const Words& names) {
    for (const auto& name : names) {
        if (handle_ == nullptr) handle_ = load(name);
    }
    if (handle_ == nullptr) throw Failure(fmt::format("{} is not installed", names.front()));
}

void* Library::address_of(const char* name) const {
    void* address = find(name);
    if (address == nullptr) throw Failure(fmt::format("a library lacks {}", name));
    return address;
}

}  // namespace cudac::os
