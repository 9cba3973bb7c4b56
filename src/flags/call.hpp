// A whole nvcc command line, with what nvcc adds to it from options files and its variables.
#pragma once

#include <optional>

#include "flags/options.hpp"
#include "os/environment.hpp"
#include "support/error.hpp"

namespace cudac::flags {

struct Call {
    std::string nvcc;
    Items given;     ///< The command line itself.
    Items all;       ///< What nvcc acts on.
    Items indirect;  ///< Those of `all` that come from options files and variables.
    bool is_read_whole = true;

    [[nodiscard]] Words argv() const;
    /// The words that are no option, nor an option's value.
    [[nodiscard]] Words inputs() const;
};

/// Reads the options files and the NVCC_* variables too.
Call make_call(const std::string& nvcc, Items given, const os::Environment& environment);

/// Set for calls that only nvcc itself can answer: those that only preprocess, ask it something, or want its
/// own intermediate files or log.
std::optional<FallbackReason> pass_through_reason(const Call& call);

}  // namespace cudac::flags
