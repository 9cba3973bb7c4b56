// Joins the PTX of a source's parts into one module, so that its kernels share their variables as they would have.
//
// Every part has all the kernels, most of them with no body, and the functions and variables that its own kernels
// reach.
//
// - A kernel comes from the part that has its body.
// - A variable is kept once. Its text must be the same in each part. cicc numbers its own constants, such as strings,
//   anew in each part, so those are first named after their content.
// - A function is kept once if its text is the same. The optimiser may have fitted it to the callers in one part, and
//   that part then keeps its copy under another name. That is not allowed if the part takes the function's address.
// - Line tables get one list of files.
//
// The optimiser must not have assumed that it saw every use of a variable. kernel_modes.cpp checks that.
#pragma once

#include "support/text.hpp"

namespace cudac::modes {

/// Throws NotUnderstood if the parts cannot be joined safely.
std::string join_ptx(const std::vector<std::string_view>& parts);

}  // namespace cudac::modes
