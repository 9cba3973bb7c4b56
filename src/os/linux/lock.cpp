#include "os/lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "os/io.hpp"
#include "os/machine.hpp"

namespace cudac::os {

std::optional<FileLock> FileLock::try_take(const std::string& path) {
    while (true) {
        Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666));
        if (!file) fail("lock", path);
        if (::flock(file.number(), LOCK_EX | LOCK_NB) != 0) {
            if (errno == EWOULDBLOCK) return std::nullopt;
            fail("lock", path);
        }
        // The last holder may have removed the file between our open and our lock.
        struct stat opened {};
        if (::fstat(file.number(), &opened) != 0) fail("lock", path);
        if (status(path).stamp.inode != opened.st_ino) continue;
        return FileLock(path, std::move(file));
    }
}

bool FileLock::is_holder_suspended(const std::string& path) {
    const auto who = holder(path);
    if (!who.ends_with(" on " + host_name())) return false;
    const auto status =
        read_file_or_nothing(fmt::format("/proc/{}/status", leading_number(between(who, "process ", " "))));
    return contains(status, "\nState:\tT");
}

bool update_small_file(const std::string& path, const std::function<std::string(std::string_view)>& change) {
    constexpr int most_tries = 2000;
    const Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    if (!file) return false;
    for (int tries = 0; ::flock(file.number(), LOCK_EX | LOCK_NB) != 0; ++tries) {
        if (errno != EWOULDBLOCK || tries == most_tries) return false;
        usleep(200);
    }
    const auto before = read_head(path, status(path).stamp.size);
    const auto after = change(before);
    return write_all(file.number(), after) &&
           (after.size() >= before.size() || ::ftruncate(file.number(), static_cast<off_t>(after.size())) == 0);
}

}  // namespace cudac::os
