#include "os/shared_directory.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include "support/error.hpp"
#include "support/path.hpp"

namespace cudac::os {

SharedDirectory::SharedDirectory(const std::string& path)
    : directory_(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
    constexpr rlim_t fewest_descriptors = 256;
    if (!is_directory(concat("/proc/self/fd/", directory_.number(), "/."))) throw NotUnderstood("/proc is not mounted");
    rlimit limit{};
    if (::getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < fewest_descriptors) {
        throw NotUnderstood(concat("the limit on open files is below ", fewest_descriptors));
    }
}

void SharedDirectory::attach(Launch& launch) const {
    launch.descriptors.push_back(
        {directory_.number(), static_cast<int>(leading_number(path::name(path_for_children)))});
}

}  // namespace cudac::os
