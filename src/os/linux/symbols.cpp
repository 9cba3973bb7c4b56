#include "os/symbols.hpp"

#define HAVE_DECL_BASENAME 1
#include <demangle.h>

#include <cstdlib>
#include <memory>

namespace cudac::os {

// libstdc++ has the same demangler, but there it gives up past 1,024 characters, as most CUTLASS kernels are.
std::optional<std::string> demangle(const std::string& symbol) {
    // It takes about a hundred bytes of stack for each character.
    constexpr std::size_t longest_symbol = 16'384;
    if (symbol.size() > longest_symbol) return std::nullopt;
    const std::unique_ptr<char, void (*)(void*)> name(
        cplus_demangle_v3(symbol.c_str(), DMGL_PARAMS | DMGL_NO_RECURSE_LIMIT), std::free);
    return name ? std::optional<std::string>(name.get()) : std::nullopt;
}

}  // namespace cudac::os
