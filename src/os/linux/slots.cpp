#include "os/slots.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace cudac::os {
namespace {

constexpr off_t slot_size = sizeof(std::uint64_t);
constexpr off_t table_size = 4096 * slot_size;

struct flock range(off_t start, off_t size) {
    struct flock lock {};
    lock.l_type = F_WRLCK;
    lock.l_whence = SEEK_SET;
    lock.l_start = start;
    lock.l_len = size;
    return lock;
}

bool is_locked(const Descriptor& file, off_t start, off_t size) {
    auto lock = range(start, size);
    return ::fcntl(file.number(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

}  // namespace

Slot::Slot(const std::string& path, std::uint32_t table)
    : file_(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)), start_(table * table_size) {
    for (off_t at = start_; file_ && at < start_ + table_size; at += slot_size) {
        auto lock = range(at, slot_size);
        if (::fcntl(file_.number(), F_OFD_SETLK, &lock) == 0) return;
        if (errno != EAGAIN && errno != EACCES) file_.close();
    }
}

unsigned Slot::others() const {
    unsigned taken = 0;
    const off_t end = start_ + table_size;
    for (off_t at = start_; at < end && is_locked(file_, at, end - at); at += slot_size)
        taken += is_locked(file_, at, slot_size) ? 1 : 0;
    return taken;
}

void Slot::release() const {
    auto lock = range(start_, table_size);
    lock.l_type = F_UNLCK;
    ::fcntl(file_.number(), F_OFD_SETLK, &lock);
}

}  // namespace cudac::os
