// What is known of gcc's and clang's flags. A flag that no list here names may do anything, such as stop the compile
// early or read a file that is named after the output, so its call is left to the compiler.
#pragma once

#include "plan/argument.hpp"

namespace cudac::plan {

/// How much cudac may do with a command that has some flag. Each level allows all that those before it do.
enum class FlagSafety : std::uint8_t {
    unknown,
    /// The command can run as one of nvcc's stages, with its output in the scratch directory.
    stageable,
    /// The flag does not show how the source was read or what the command was, so the compile can be cut in two, and
    /// the preprocessor can wait.
    divisible,
    /// Nor does it put line numbers into the output.
    line_blind,
    /// Nor does it rely on anything that a precompiled header loses. See snapshot/precompilable.hpp.
    precompilable,
};

/// For a flag, or an option with its value. Files, and the flags that name the step or a depfile, are the caller's.
FlagSafety safety_of(const Argument& argument);

}  // namespace cudac::plan
