#include "support/elf.hpp"

#include <algorithm>

namespace cudac::elf {
namespace {

using std::uint16_t, std::uint32_t, std::uint64_t;

std::string_view slice(std::string_view bytes, uint64_t offset, uint64_t size) {
    return offset > bytes.size() ? std::string_view() : bytes.substr(offset, size);
}

std::string_view string_at(std::string_view table, uint64_t offset) {
    const auto rest = slice(table, offset, table.size());
    return rest.substr(0, rest.find('\0'));
}

/// Calls `visit` with each fixed-size row of a section, and the strings that the rows refer to.
template <typename Visit>
void for_each_row(const std::vector<Section>& sections, std::string_view name, std::size_t row_size, Visit visit) {
    for (const auto& section : sections) {
        if (section.name != name || section.link >= sections.size()) continue;
        for (auto rows = section.data; rows.size() >= row_size; rows.remove_prefix(row_size)) {
            visit(rows, sections[section.link].data);
        }
    }
}

}  // namespace

std::vector<Section> sections(std::string_view image) {
    constexpr uint64_t header_size = 64;
    constexpr uint32_t no_bits = 8;
    if (!image.starts_with("\177ELF\2\1")) return {};
    const auto table = slice(image, read<uint64_t>(image, 0x28), image.size());
    // Counts that do not fit the file's header stand in the first section's.
    uint64_t count = read<uint16_t>(image, 0x3C);
    uint64_t names_index = read<uint16_t>(image, 0x3E);
    if (count == 0) count = read<uint64_t>(table, 0x20);
    if (names_index == 0xFFFF) names_index = read<uint32_t>(table, 0x28);
    if (count > table.size() / header_size || names_index >= count) return {};

    const auto data_of = [&](uint64_t at) {
        return slice(image, read<uint64_t>(table, at + 0x18), read<uint64_t>(table, at + 0x20));
    };
    const auto names = data_of(names_index * header_size);
    std::vector<Section> result;
    for (uint64_t at = 0; at < count * header_size; at += header_size) {
        const auto type = read<uint32_t>(table, at + 4);
        result.push_back({.name = string_at(names, read<uint32_t>(table, at)),
                          .data = type == no_bits ? std::string_view() : data_of(at),
                          .size = read<uint64_t>(table, at + 0x20),
                          .type = type,
                          .link = read<uint32_t>(table, at + 0x28)});
    }
    return result;
}

std::vector<Symbol> symbols(const std::vector<Section>& sections, std::string_view table) {
    std::vector<Symbol> result;
    for_each_row(sections, table, 24, [&](std::string_view row, std::string_view names) {
        result.push_back(
            {string_at(names, read<uint32_t>(row, 0)), read<std::uint8_t>(row, 5), read<uint16_t>(row, 6) != 0});
    });
    return result;
}

std::vector<std::string_view> needed_libraries(const std::vector<Section>& sections) {
    constexpr uint64_t needed_tag = 1;
    std::vector<std::string_view> result;
    for_each_row(sections, ".dynamic", 16, [&](std::string_view row, std::string_view names) {
        if (read<uint64_t>(row, 0) == needed_tag) result.push_back(string_at(names, read<uint64_t>(row, 8)));
    });
    return result;
}

}  // namespace cudac::elf
