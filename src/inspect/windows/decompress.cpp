#include "inspect/images.hpp"
#include "support/error.hpp"

namespace cudac::inspect {

std::string decompress(Compression /*compression*/, std::string_view /*packed*/, std::size_t /*size*/) {
    throw Failure("on Windows, cudac cannot read compressed device code; build it with --no-compress");
}

}  // namespace cudac::inspect
