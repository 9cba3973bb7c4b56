#include "os/symbols.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace cudac::os {

std::optional<std::string> demangle(const std::string& symbol) {
    const std::unique_ptr<char, void (*)(void*)> name(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                      std::free);
    return name ? std::optional<std::string>(name.get()) : std::nullopt;
}

}  // namespace cudac::os
