#include "execute/resources.hpp"

#include <map>

#include "support/elf.hpp"
#include "support/text.hpp"

namespace cudac::execute {

std::vector<KernelUse> read_kernel_use(std::string_view cubin, std::string_view arch) {
    constexpr std::uint8_t entry_mark = 0x10;
    constexpr std::uint8_t sized_format = 4;
    constexpr std::uint8_t frame_size = 0x11;
    constexpr std::uint8_t stack_with_callees = 0x12;
    constexpr std::uint8_t register_count = 0x2F;
    constexpr std::uint32_t unknown = 0xFFFFFFFF;
    constexpr std::uint64_t reserved_shared_bytes = 1024;

    const auto sections = elf::sections(cubin);
    const auto symbols = elf::symbols(sections, ".symtab");
    std::map<std::string_view, elf::Section, std::less<>> named;
    for (const auto& section : sections) named[section.name] = section;

    std::map<std::uint32_t, KernelUse> kernels;
    // Each attribute: its format, its number, a size or value, and for those wanted here a symbol and a value.
    for (auto rest = named[".nv.info"].data; rest.size() >= 4;) {
        const std::size_t size =
            elf::read<std::uint8_t>(rest, 0) == sized_format ? elf::read<std::uint16_t>(rest, 2) : 0;
        const auto attribute = elf::read<std::uint8_t>(rest, 1);
        const auto symbol = elf::read<std::uint32_t>(rest, 4);
        const auto value = elf::read<std::uint32_t>(rest, 8);
        rest.remove_prefix(std::min(4 + size, rest.size()));
        if (size != 8 || symbol >= symbols.size() || (symbols[symbol].other & entry_mark) == 0 || value == unknown)
            continue;
        auto& kernel = kernels[symbol];
        if (attribute == register_count) kernel.registers = value;
        if (attribute == frame_size || attribute == stack_with_callees)
            kernel.stack_bytes = std::max<std::uint64_t>(kernel.stack_bytes, value);
    }
    // From sm_90 on, the first kilobyte of a linked kernel's shared memory is the system's.
    const bool is_linked = elf::read<std::uint16_t>(cubin, 0x10) == 2;
    const bool has_reserve = is_linked && leading_number(arch.substr(arch.find('_') + 1)) >= 90;
    std::vector<KernelUse> result;
    for (auto& [symbol, kernel] : kernels) {
        kernel.symbol = symbols[symbol].name;
        if (const auto shared = named.find(".nv.shared." + kernel.symbol); shared != named.end()) {
            kernel.shared_bytes =
                shared->second.size - (has_reserve ? std::min(reserved_shared_bytes, shared->second.size) : 0);
        }
        result.push_back(std::move(kernel));
    }
    return result;
}

void add_spills(std::vector<KernelUse>& kernels, std::string_view verbose_output) {
    auto current = kernels.end();
    while (!verbose_output.empty()) {
        const auto line = take_line(verbose_output);
        if (const auto symbol = between(line, "Compiling entry function '", "'"); !symbol.empty()) {
            current = std::find_if(kernels.begin(), kernels.end(),
                                   [&](const KernelUse& kernel) { return kernel.symbol == symbol; });
        } else if (current != kernels.end()) {
            current->spill_bytes += leading_number(between(line, "stack frame,", "bytes spill stores"));
        }
    }
}

}  // namespace cudac::execute
