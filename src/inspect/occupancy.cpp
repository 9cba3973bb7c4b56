#include "inspect/occupancy.hpp"

#include <algorithm>
#include <array>

namespace cudac::inspect {
namespace {

struct Multiprocessor {
    unsigned capability;
    unsigned warps;
    unsigned blocks;
    unsigned shared_kb;
};

// From the CUDA programming guide's table of compute capabilities.
constexpr auto multiprocessors = std::to_array<Multiprocessor>({
    {50, 64, 32, 64},   {52, 64, 32, 96},   {53, 64, 32, 64},   {60, 64, 32, 64},   {61, 64, 32, 96},
    {62, 64, 32, 64},   {70, 64, 32, 96},   {72, 64, 32, 96},   {75, 32, 16, 64},   {80, 64, 32, 164},
    {86, 48, 16, 100},  {87, 48, 16, 164},  {88, 48, 16, 100},  {89, 48, 24, 100},  {90, 64, 32, 228},
    {100, 64, 32, 228}, {101, 48, 24, 228}, {103, 64, 32, 228}, {110, 48, 24, 228}, {120, 48, 24, 100},
    {121, 48, 24, 100},
});

constexpr unsigned warp_size = 32;

std::uint64_t rounded_up(std::uint64_t value, std::uint64_t unit) { return (value + unit - 1) / unit * unit; }

Occupancy occupancy_at(const Multiprocessor& processor, const Needs& needs, unsigned block_size) {
    constexpr std::uint64_t register_file = 65536;
    constexpr std::uint64_t register_unit = 256;
    if (block_size > needs.bounds.threads || (needs.bounds.is_exact && block_size != needs.bounds.threads))
        return {0, block_size, "launch bounds"};
    const auto warps = rounded_up(block_size, warp_size) / warp_size;
    // The register file is split among the warp schedulers, and a warp's registers all lie in one part.
    const std::uint64_t parts = processor.capability == 60 ? 2 : 4;
    const auto per_warp = rounded_up(std::max<std::uint64_t>(needs.registers, 1) * warp_size, register_unit);
    const auto by_registers = register_file / parts / per_warp * parts / warps;
    // From sm_80 on, the system takes a kilobyte of shared memory for each block.
    const auto per_block =
        processor.capability >= 80 ? rounded_up(needs.shared_bytes + 1024, 128) : rounded_up(needs.shared_bytes, 256);
    const auto by_shared = per_block == 0 ? processor.blocks : std::uint64_t{processor.shared_kb} * 1024 / per_block;
    const auto by_size = std::min<std::uint64_t>(processor.blocks, processor.warps / warps);
    const auto blocks = std::min({by_registers, by_shared, by_size});
    const auto* limit = blocks * warps == processor.warps ? ""
                        : blocks == by_size               ? "block size"
                        : blocks == by_registers          ? "registers"
                                                          : "shared memory";
    return {static_cast<unsigned>(100 * blocks * warps / processor.warps), block_size, limit};
}

}  // namespace

std::optional<Occupancy> occupancy_of(unsigned capability, const Needs& needs, std::optional<unsigned> block_size) {
    const auto* processor = std::ranges::find(multiprocessors, capability, &Multiprocessor::capability);
    if (processor == multiprocessors.end()) return std::nullopt;
    if (needs.bounds.is_exact && !block_size) block_size = needs.bounds.threads;
    auto best = occupancy_at(*processor, needs, block_size.value_or(std::min(warp_size, needs.bounds.threads)));
    for (auto size = 2 * warp_size; !block_size && size <= needs.bounds.threads; size += warp_size) {
        if (const auto other = occupancy_at(*processor, needs, size); other.percent > best.percent) best = other;
    }
    return best;
}

}  // namespace cudac::inspect
