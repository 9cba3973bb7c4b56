// A whole nvcc command line, with what nvcc adds to it from options files and its variables.
#pragma once

#include <optional>

#include "flags/options.hpp"
#include "os/environment.hpp"

namespace cudac::flags {

struct Call {
    std::string nvcc;
    Items given;  ///< The command line itself.
    Items all;    ///< What nvcc acts on.
    bool is_read_whole = true;

    [[nodiscard]] Words argv() const;
    /// The words that are no option, nor an option's value.
    [[nodiscard]] Words inputs() const;
};

Call read_call(const std::string& nvcc, const Words& arguments, const os::Environment& environment);

/// Set for calls that only nvcc itself can answer: those that only preprocess, ask it something, or want its
/// own intermediate files or log. The text is short and fixed, to be counted.
std::optional<std::string> pass_through_reason(const Call& call);

}  // namespace cudac::flags
