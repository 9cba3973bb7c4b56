#include "cache/packed_file.hpp"

#include <zstd.h>

#include <array>
#include <memory>

#include "support/error.hpp"

namespace cudac::cache {
namespace {

constexpr std::size_t buffer_size = 65536;

std::size_t checked(std::size_t result) {
    if (ZSTD_isError(result) != 0)
        throw Failure(fmt::format("a cache entry is damaged: {}", ZSTD_getErrorName(result)));
    return result;
}

}  // namespace

void pack(const Digest& key, std::uint64_t size, const Source& content, const os::Sink& packed) {
    const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setPledgedSrcSize(context.get(), size);
    std::string buffer(buffer_size, '\0');
    const auto compress = [&](std::string_view piece, ZSTD_EndDirective directive) {
        ZSTD_inBuffer input{piece.data(), piece.size(), 0};
        for (bool done = false; !done;) {
            ZSTD_outBuffer output{buffer.data(), buffer.size(), 0};
            const auto left = checked(ZSTD_compressStream2(context.get(), &output, &input, directive));
            packed({buffer.data(), output.pos});
            done = directive == ZSTD_e_end ? left == 0 : input.pos == input.size;
        }
    };
    packed(header_for(key));
    content([&](std::string_view piece) { compress(piece, ZSTD_e_continue); });
    compress("", ZSTD_e_end);
}

void unpack(const Digest& key, std::uint64_t limit, const Source& packed, const os::Sink& content) {
    constexpr int largest_window_log = 23;
    const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
    ZSTD_DCtx_setParameter(context.get(), ZSTD_d_windowLogMax, largest_window_log);
    std::string header = header_for(key);
    std::array<char, buffer_size> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init): zstd fills it
    bool finished = false;
    packed([&](std::string_view piece) {
        const auto compared = std::min(header.size(), piece.size());
        if (!header.starts_with(piece.substr(0, compared))) throw Failure("a cache entry has the wrong header");
        header.erase(0, compared);
        ZSTD_inBuffer input{piece.data(), piece.size(), compared};
        for (bool more = input.pos < input.size; more;) {
            if (finished) throw Failure("a cache entry goes on after its end");
            ZSTD_outBuffer output{buffer.data(), buffer.size(), 0};
            finished = checked(ZSTD_decompressStream(context.get(), &output, &input)) == 0;
            if (output.pos > limit) throw Failure("a cache entry is too large");
            limit -= output.pos;
            content({buffer.data(), output.pos});
            more = input.pos < input.size || (!finished && output.pos == output.size);
        }
    });
    if (!finished) throw Failure("a cache entry is cut short");
}

}  // namespace cudac::cache
