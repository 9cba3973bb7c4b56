// Compiler flags among the arguments of `build`, `run` and `inspect`.
#pragma once

#include <functional>
#include <span>

#include "cudac/request.hpp"
#include "support/text.hpp"

namespace cudac::cli {

/// If the first word is a compiler flag, moves it and its value into the request, and returns true.
/// `is_own` tells cudac's own options, by name.
bool take_compiler_flag(std::span<const std::string>& words, Request& request,
                        const std::function<bool(const std::string&)>& is_own);

/// What nvcc would make of these flags, if they say so. With no flag such as -c, that is a program, provided that -o
/// names something other than a shared library.
std::optional<Kind> kind_asked_for(const Request& request);

/// Without -c and its kin, for a command that chooses what to make.
Words without_steps(const Words& flags);

bool names_shared_library(const std::string& output);

}  // namespace cudac::cli
