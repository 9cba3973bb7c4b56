// Carries out one nvcc call. `cudac build` and `cudac nvcc` differ only in how the call comes about.
#pragma once

#include "driver/compiled.hpp"
#include "driver/session.hpp"
#include "flags/call.hpp"

namespace cudac::driver {

struct Task {
    flags::Call call;
    /// Given by `build`, to which every path is literal, and whose outputs appear all together or not at all.
    /// Without them the call keeps nvcc's meaning throughout.
    Words destinations = {};
    bool list_resources = false;
    bool plan_only = false;
    /// Asked when the stages have run. If not, the outputs are neither delivered nor remembered.
    std::function<bool()> is_wanted = [] { return true; };

    /// Whether renaming a new file onto this one does what nvcc would.
    [[nodiscard]] bool may_replace(const std::string& file) const;
    [[nodiscard]] bool is_literal() const { return !destinations.empty(); }
};

/// If the result has a `fallback`, nothing was built and the caller must hand the call to nvcc whole.
Compiled compile(const Task& task, Session& session);

}  // namespace cudac::driver
