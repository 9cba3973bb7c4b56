#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/files.hpp"
#include "os/path.hpp"

namespace cudac::os {

void inherit_access(const std::string& path, bool may_share) {
    struct stat parent {};
    if (::stat(path::parent(path).c_str(), &parent) != 0 || (parent.st_mode & S_ISVTX) != 0) return;
    const bool is_for_group = may_share && (parent.st_mode & S_IWGRP) != 0;
    const bool is_for_owner = geteuid() == 0 && parent.st_uid != 0;
    if (!is_for_group && !is_for_owner) return;
    // Others can write here, so make sure that the name is still that of our own file.
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    struct stat own {};
    if (::fstat(file.number(), &own) != 0 || own.st_uid != geteuid() || (!S_ISDIR(own.st_mode) && own.st_nlink > 1))
        return;
    if (::fchown(file.number(), is_for_owner ? parent.st_uid : own.st_uid, parent.st_gid) != 0 || !is_for_group) return;
    ::fchmod(file.number(), S_ISDIR(own.st_mode) ? 02770 : 0660);
}

}  // namespace cudac::os
