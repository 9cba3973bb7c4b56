// A write through a shared mapping, as by numpy.memmap, moves the file's dates only if it causes a page fault. After
// the first write a page stays writable until the kernel has written it to the disk, so further writes leave the stamp
// as it is. Having the pages written back makes them fault again. So whoever does that and then reads a file knows that
// its stamp will move with any later change. A file with no unwritten page costs one system call.
//
// The tracer uses this too, so it must not allocate.
#pragma once

#include <fcntl.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include <cerrno>
#include <cstring>

namespace cudac::os {

/// False if the file system lacks the first of the two ways, which is the only cheap one that overlayfs passes on.
inline bool write_back_pages(int descriptor) {
    const int saved = errno;
    // clang refuses braces for a struct that ends in an empty array.
    fiemap request;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    std::memset(&request, 0, sizeof request);
    request.fm_length = 1;
    request.fm_flags = FIEMAP_FLAG_SYNC;
    const bool is_done = ioctl(descriptor, FS_IOC_FIEMAP, &request) == 0;
    if (!is_done)
        sync_file_range(descriptor, 0, 0,
                        SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER);
    errno = saved;
    return is_done;
}

}  // namespace cudac::os
