// The kernels in PTX that was compiled from the text of kernel_bodies.hpp.
#pragma once

#include "modes/kernel_bodies.hpp"

namespace cudac::modes {

struct ListedKernel {
    std::string symbol;
    std::optional<KernelId> id;  ///< Nothing if it has its body.
    std::size_t start = 0;       ///< Where the line of its name begins.
    std::size_t mark = 0;        ///< Where the line of its mark begins.
};

/// Those that it defines, in its order.
std::vector<ListedKernel> list_kernels(std::string_view ptx);

}  // namespace cudac::modes
