// One nvcc call, and what its caller wants of it.
#pragma once

#include <functional>
#include <optional>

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

    /// The first of the files for which renaming a new file onto it would not do what nvcc does.
    [[nodiscard]] std::optional<std::string> first_irreplaceable(const Words& files) const;
    [[nodiscard]] bool is_literal() const { return !destinations.empty(); }
};

/// Such as `-` or /dev/stdout, whatever file that leads to.
bool names_stream(std::string_view file);

/// The inputs with their links resolved, as nvcc puts them in its list.
Words real_inputs(const flags::Call& call);

}  // namespace cudac::driver
