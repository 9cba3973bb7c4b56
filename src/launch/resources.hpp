// What the functions in a cubin use. Registers, shared memory and stack are read from the cubin. Spills are not
// recorded there, and ptxas records its -v in the cubin, so the real compile cannot be asked for them. Instead ptxas
// runs a second time, and only for functions with a stack, since only those can spill.
#pragma once

#include "launch/run.hpp"

namespace cudac::launch {

/// A kernel that kernels.only has left out has a variable whose name is this and its symbol.
constexpr std::string_view left_out_prefix = "__cudac_left_out_";

struct FunctionUse {
    std::string symbol;
    bool is_kernel = false;
    bool is_defined = true;
    std::uint64_t registers = 0;
    std::uint64_t shared_bytes = 0;
    std::uint64_t stack_bytes = 0;
    std::optional<std::uint64_t> spill_bytes;  ///< Nothing if it has a stack, and ptxas was not asked.
    Words callees;
    bool is_left_out = false;

    static auto fields(auto& self) {
        return std::tie(self.symbol, self.is_kernel, self.is_defined, self.registers, self.shared_bytes,
                        self.stack_bytes, self.spill_bytes, self.callees, self.is_left_out);
    }
};

/// The content of a `resources` stage's output.
struct CubinUse {
    enum class Origin : std::uint8_t {
        whole_program,  ///< Each kernel's figures include those of the functions that it calls.
        relocatable,    ///< Each function has only its own figures.
        device_link,    ///< A kernel's registers and stack are final.
    };

    Origin origin = Origin::whole_program;
    std::vector<FunctionUse> functions;

    static auto fields(auto& self) { return std::tie(self.origin, self.functions); }
};

CubinUse read_cubin_use(std::string_view cubin, std::string_view arch);

struct LaunchBounds {
    unsigned threads = 1024;  ///< The most in a block.
    bool is_exact = false;    ///< The kernel takes no other size.
};

/// By symbol, for the kernels that state them.
std::map<std::string, LaunchBounds> read_launch_bounds(std::string_view cubin);

/// Does the work of a `resources` stage.
std::unique_ptr<Run> make_resources_run(const Site& site, Attempt& attempt);

}  // namespace cudac::launch
