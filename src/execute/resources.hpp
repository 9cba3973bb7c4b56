// What each kernel uses. ptxas records its -v in the cubin, so the real compile cannot be asked. Registers, shared
// memory and stack are read from the cubin; only kernels with a stack, which alone can spill, are compiled again.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

namespace cudac::execute {

struct KernelUse {
    std::string symbol;
    std::uint64_t registers = 0;
    std::uint64_t shared_bytes = 0;
    std::uint64_t stack_bytes = 0;
    std::uint64_t spill_bytes = 0;

    static auto fields(auto& self) {
        return std::tie(self.symbol, self.registers, self.shared_bytes, self.stack_bytes, self.spill_bytes);
    }
};

std::vector<KernelUse> read_kernel_use(std::string_view cubin, std::string_view arch);

/// From the output of `ptxas -v`: the bytes stored by the kernel and by the functions that it calls.
void add_spills(std::vector<KernelUse>& kernels, std::string_view verbose_output);

}  // namespace cudac::execute
