// How much of a multiprocessor a kernel's resources let it fill.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "launch/resources.hpp"

namespace cudac::inspect {

struct Needs {
    std::uint64_t registers = 0;     ///< For each thread.
    std::uint64_t shared_bytes = 0;  ///< For each block, static and dynamic.
    launch::LaunchBounds bounds = {};
};

struct Occupancy {
    unsigned percent = 0;  ///< Of the warps that a multiprocessor can hold.
    unsigned block_size = 0;
    std::string_view
        limit;  ///< What keeps it below 100: "registers", "shared memory", "block size" or "launch bounds".
};

/// With no block size, at the smallest of those that give the most. Nothing for an architecture that is not known.
std::optional<Occupancy> occupancy_of(unsigned capability, const Needs& needs, std::optional<unsigned> block_size);

}  // namespace cudac::inspect
