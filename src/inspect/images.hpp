// The pieces of device code in a file: an object, archive, library, program, fatbin, cubin or PTX file.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace cudac::inspect {

enum class ImageKind : std::uint8_t { ptx = 1, cubin = 2 };

struct Image {
    std::string arch;  ///< "sm_90a" for a cubin, "compute_90" for PTX.
    std::string_view bytes;
};

/// An image lasts only as long as its visit, since a library can hold gigabytes of them.
/// Throws Failure if one is damaged.
void for_each_image(std::string_view file, ImageKind kind, const std::function<void(const Image&)>& visit);

enum class Compression : std::uint8_t { lz4, zstd };

/// Throws Failure.
std::string decompress(Compression compression, std::string_view packed, std::size_t size);

}  // namespace cudac::inspect
