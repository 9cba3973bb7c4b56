#include "os/shared_directory.hpp"

#include <sys/resource.h>

#include "os/path.hpp"

namespace cudac::os {

std::string SharedDirectory::obstacle() {
    constexpr rlim_t fewest_descriptors = 256;
    const auto root = open_file("/", Opening::to_read);
    if (!is_directory(fmt::format("/proc/self/fd/{}/.", root.number()))) return "/proc is not mounted";
    rlimit limit{};
    const bool has_room = ::getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= fewest_descriptors;
    return has_room ? "" : fmt::format("the limit on open files is below {}", fewest_descriptors);
}

SharedDirectory::SharedDirectory(const std::string& path) : directory_(open_file(path, Opening::to_read)) {}

void SharedDirectory::attach(Launch& launch) const {
    launch.descriptors.push_back(
        {directory_.number(), static_cast<int>(leading_number(path::name(path_for_children)))});
}

}  // namespace cudac::os
