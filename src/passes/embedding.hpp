// What the shortcuts that put the fatbin in after the host compile have in common.
#pragma once

#include "engine/pass.hpp"

namespace cudac::passes {

inline constexpr plan::StageKind embed_kind{.name = "embed", .is_cached = false, .is_auxiliary = true};

/// Why an `embed` stage leaves the call to nvcc.
constexpr const char* unasked_data = "the host compiler writes debug or link-time data that no flag asked for";
constexpr const char* unexpected_embedding = "the fatbin is not embedded in the expected way";

}  // namespace cudac::passes
