// The kernels of a call, with the figures that they have when they run.
#pragma once

#include "cudac/report.hpp"
#include "launch/resources.hpp"

namespace cudac::driver {

struct KernelUse {
    std::string symbol;
    std::string arch;
    std::string source;  ///< Empty for a kernel from an object that an earlier call made.
    std::uint64_t registers = 0;
    std::uint64_t shared_bytes = 0;
    std::uint64_t stack_bytes = 0;
    std::uint64_t spill_bytes = 0;
    bool calls_other_file = false;    ///< A later device link may raise its figures.
    bool has_unknown_spills = false;  ///< It uses the stack in code that this call's ptxas did not compile.
    bool is_left_out = false;

    static auto fields(auto& self) {
        return std::tie(self.symbol, self.arch, self.source, self.registers, self.shared_bytes, self.stack_bytes,
                        self.spill_bytes, self.calls_other_file, self.has_unknown_spills, self.is_left_out);
    }
};

struct KernelList {
    bool has_machine_code = false;
    std::vector<KernelUse> kernels;

    static auto fields(auto& self) { return std::tie(self.has_machine_code, self.kernels); }
};

struct ListedCubin {
    std::string source;
    std::string arch;
    launch::CubinUse use;
};

/// The cubins are in nvcc's order. A device link's figures replace those that a kernel had before it.
KernelList list_kernels(const std::vector<ListedCubin>& cubins);

Report::Kernel describe_kernel(const KernelUse& use);
std::vector<Report::Kernel> describe_kernels(const KernelList& list);

}  // namespace cudac::driver
