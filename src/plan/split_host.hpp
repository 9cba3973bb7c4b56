// The host compile waits for all device code only because it includes the fatbin, as lines of one asm block.
// So compile to assembly with an empty fatbin, put the real lines in afterwards, and assemble.
// The compile then runs beside ptxas, and a kernel edit does not change its inputs.
#pragma once

#include <functional>

#include "plan/plan.hpp"

namespace cudac::plan {

/// Only for gcc, and only where the fatbin's size cannot reach the object, as it does through debug data.
void split_host_compiles(Plan& plan);

/// The work of an `embed` stage, whose inputs are the assembly, the placeholder and the real fatbin.
/// Throws NotUnderstood unless the result is sure to be the compiler's.
using LineSink = std::function<void(std::string_view)>;
using LineSource = std::function<void(const std::string& file, const LineSink&)>;
void embed_fatbin(const Stage& stage, const LineSource& read, const LineSink& write);

}  // namespace cudac::plan
