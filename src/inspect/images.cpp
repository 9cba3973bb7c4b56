#include "inspect/images.hpp"

#include <fmt/format.h>

#include "support/elf.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace cudac::inspect {
namespace {

// A fatbin starts with a magic number, the version 1 and the header's size, 16. Then comes the size of its entries.
// Looking for that start finds the fatbins in any kind of file, with no need to know ELF, ar or COFF.
constexpr std::string_view fatbin_start{"\x50\xED\x55\xBA\x01\x00\x10\x00", 8};
constexpr std::size_t fatbin_header_size = 16;

/// NVIDIA does not document this. The tests hold it to what cuobjdump reads.
struct EntryHeader {
    std::uint16_t kind;
    std::uint16_t version;
    std::uint32_t header_size;
    std::uint64_t padded_size;
    std::uint32_t packed_size;
    std::uint32_t options_offset;
    std::uint32_t code_version;
    std::uint32_t capability;
    std::uint64_t name_offset_and_size;
    std::uint64_t flags;
    std::uint64_t unused;
    std::uint64_t unpacked_size;
};

enum EntryFlag : std::uint32_t {
    by_lz4 = 0x2000,
    by_zstd = 0x8000,
    arch_specific = 0x100000,
    family_specific = 0x200000
};

void visit_entry(const EntryHeader& entry, std::string_view payload, const std::function<void(const Image&)>& visit) {
    constexpr std::uint64_t largest_image = std::uint64_t{1} << 30U;
    const auto has_flag = [&](EntryFlag flag) { return (entry.flags & flag) != 0; };
    const bool is_ptx = entry.kind == static_cast<std::uint16_t>(ImageKind::ptx);
    std::string unpacked;
    if (has_flag(by_lz4) || has_flag(by_zstd)) {
        if (entry.unpacked_size > largest_image) throw Failure("a piece of its device code is past the limit of 1 GiB");
        unpacked = decompress(has_flag(by_zstd) ? Compression::zstd : Compression::lz4,
                              payload.substr(0, entry.packed_size), entry.unpacked_size);
        payload = unpacked;
    }
    const auto* suffix = has_flag(arch_specific) ? "a" : has_flag(family_specific) ? "f" : "";
    visit({fmt::format("{}_{}{}", is_ptx ? "compute" : "sm", entry.capability, suffix),
           is_ptx ? payload.substr(0, payload.find('\0')) : payload});
}

/// A cubin is an ELF file for the machine 190. Its flags hold the architecture, at a place that moved with ABI 8.
std::string arch_of_cubin(std::string_view file) {
    constexpr std::uint16_t cuda_machine = 190;
    if (!file.starts_with("\177ELF") || elf::read<std::uint16_t>(file, 0x12) != cuda_machine) return "";
    return fmt::format("sm_{}", elf::read<std::uint8_t>(file, elf::read<std::uint8_t>(file, 8) >= 8 ? 0x31 : 0x30));
}

std::string arch_of_ptx(std::string_view file) {
    const auto head = file.substr(0, 4096);
    const auto target = split(between(head, "\n.target sm_", "\n"), ", \r");
    return contains(head, '\0') || target.empty() ? "" : "compute_" + target[0];
}

}  // namespace

void for_each_image(std::string_view file, ImageKind kind, const std::function<void(const Image&)>& visit) {
    if (const auto arch = kind == ImageKind::ptx ? arch_of_ptx(file) : arch_of_cubin(file); !arch.empty())
        return visit({arch, file});
    for (auto at = file.find(fatbin_start); at != std::string_view::npos; at = file.find(fatbin_start, at)) {
        const auto size = elf::read<std::uint64_t>(file, at + fatbin_start.size());
        at = std::min(at + fatbin_header_size, file.size());
        // Code that reads or writes fatbins holds their first bytes too.
        if (elf::read<std::uint16_t>(file, at + 2) != 0x0101) continue;
        if (size > file.size() - at) throw Failure("its device code is cut short");
        for (auto rest = file.substr(at, size); rest.size() >= sizeof(EntryHeader);) {
            const auto entry = elf::read<EntryHeader>(rest, 0);
            if (entry.header_size < sizeof entry || entry.header_size > rest.size() ||
                entry.padded_size > rest.size() - entry.header_size)
                throw Failure("its device code is damaged");
            if (entry.kind == static_cast<std::uint16_t>(kind))
                visit_entry(entry, rest.substr(entry.header_size, entry.padded_size), visit);
            rest.remove_prefix(entry.header_size + entry.padded_size);
        }
        at += size;
    }
}

}  // namespace cudac::inspect
