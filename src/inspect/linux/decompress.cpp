#include <lz4.h>
#include <zstd.h>

#include "inspect/images.hpp"
#include "support/error.hpp"

namespace cudac::inspect {

std::string decompress(Compression compression, std::string_view packed, std::size_t size) {
    std::string bytes(size, '\0');
    const auto written =
        compression == Compression::zstd
            ? ZSTD_decompress(bytes.data(), size, packed.data(), packed.size())
            : static_cast<std::size_t>(LZ4_decompress_safe(packed.data(), bytes.data(), static_cast<int>(packed.size()),
                                                           static_cast<int>(size)));
    if (written != size) throw Failure("its compressed device code is damaged");
    return bytes;
}

}  // namespace cudac::inspect
