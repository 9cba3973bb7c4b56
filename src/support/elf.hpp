// Reads the sections and symbols of a 64-bit little-endian ELF image: an object, a library or a cubin.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace cudac::elf {

struct Section {
    std::string_view name;
    std::string_view data;
    std::uint64_t size = 0;
    std::uint32_t type = 0;
    std::uint32_t link = 0;
};

struct Symbol {
    std::string_view name;
    std::uint8_t other = 0;
    bool defined = false;
};

/// The value at an offset; 0 past the end.
template <typename T>
T read(std::string_view bytes, std::uint64_t offset) {
    T value{};
    if (offset <= bytes.size() && bytes.size() - offset >= sizeof(T))
        std::memcpy(&value, bytes.data() + offset, sizeof(T));
    return value;
}

/// Empty if the image is not such an ELF file.
std::vector<Section> sections(std::string_view image);
/// `table` is ".symtab" or ".dynsym".
std::vector<Symbol> symbols(const std::vector<Section>& sections, std::string_view table);
/// The libraries that a shared library or program asks the loader for.
std::vector<std::string_view> needed_libraries(const std::vector<Section>& sections);

}  // namespace cudac::elf
