// In place of packed_file.cpp and the remotes, for a system where nothing can be cached and so the build needs
// no zstd, libcurl or hiredis.
#include "cache/packed_file.hpp"
#include "cache/remote.hpp"

namespace cudac::cache {
namespace {

[[noreturn]] void refuse() { throw Failure("cudac has no cache on this system"); }

}  // namespace

void pack(const Digest& /*key*/, std::uint64_t /*size*/, const Source& /*content*/, const os::Sink& /*packed*/) {
    refuse();
}
void unpack(const Digest& /*key*/, std::uint64_t /*limit*/, const Source& /*packed*/, const os::Sink& /*content*/) {
    refuse();
}
std::unique_ptr<Remote> http_remote(const RemoteAddress& /*address*/) { refuse(); }
// NOLINTNEXTLINE(performance-unnecessary-value-param)
std::unique_ptr<Remote> s3_remote(RemoteAddress /*address*/, const os::Environment& /*environment*/) { refuse(); }
std::unique_ptr<Remote> redis_remote(const RemoteAddress& /*address*/) { refuse(); }

}  // namespace cudac::cache
