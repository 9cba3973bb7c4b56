// The usual failures, each with its fix.
#pragma once

#include <functional>

#include "diagnostics/headline.hpp"
#include "support/text.hpp"

namespace cudac::diagnostics {

/// Facts about this machine that require running a program. They are callbacks, called only when a hint needs them.
struct Machine {
    std::function<std::string()> supported_architectures;
    /// Given the compiler's family, "g++" or "clang++", and the newest major version that the toolkit accepts.
    std::function<std::string(std::string_view family, unsigned newest)> compiler_advice;
};

/// Empty if there is none.
std::string hint_for(const Diagnostic& diagnostic, const Machine& machine);

/// The toolkit library, as --libs takes it, that defines a symbol; empty if none does.
std::string library_of(std::string_view symbol);

}  // namespace cudac::diagnostics
