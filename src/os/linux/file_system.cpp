#include "os/file_system.hpp"

#include "os/descriptor.hpp"
#include "os/linux/write_back.hpp"

#include <sys/statfs.h>
#include <sys/statvfs.h>

#include <array>
#include <csignal>
#include <limits>
#include <map>
#include <mutex>
#include "os/folder_aliases.hpp"

namespace cudac::os {

bool may_have_pinned_times(const std::string& path, const Stamp& stamp) {
    // The numbers by which statfs names squashfs, erofs, ISO 9660, cramfs, romfs and UDF.
    constexpr std::array<std::uint32_t, 6> images{0x73717368, 0xE0F5E1E2, 0x9660, 0x28CD3D45, 0x7275, 0x15013346};
    // overlayfs and FUSE, either of which may stand in front of an image.
    constexpr std::array<std::uint32_t, 2> layers{0x794C7630, 0x65735546};
    // NFS, Lustre and GPFS, whose servers keep real times, though some only to the second.
    constexpr std::array<std::uint32_t, 3> servers{0x6969, 0x0BD00BD0, 0x47504653};

    // The kernel's own change times have a fraction, and an image has no change time apart from the modification time.
    const bool is_whole_second = stamp.changed_ns % 1'000'000'000 == 0;
    if (!is_whole_second && stamp.changed_ns != stamp.modified_ns) return false;
    struct statfs info {};
    if (::statfs(on_disk(path).c_str(), &info) != 0) return true;
    const auto type = static_cast<std::uint32_t>(info.f_type);
    if (has(images, type)) return true;
    return is_whole_second && !has(servers, type) && (has(layers, type) || (info.f_flags & ST_RDONLY) != 0);
}

bool does_stamp_follow_content(const std::string& path, const Stamp& stamp) {
    constexpr std::uint32_t overlay = 0x794C7630;
    constexpr auto known = std::to_array<std::uint32_t>({
        0xEF53,      // ext2 to ext4
        0x58465342,  // XFS
        0x9123683E,  // Btrfs
        0xF2F52010,  // F2FS
        0xCA451A4E,  // bcachefs
        0x2FC12FC1,  // ZFS
        0x6969,      // NFS
        0x0BD00BD0,  // Lustre
        0x47504653,  // GPFS
        0x00C36400,  // CephFS
    });
    static std::mutex mutex;
    static std::map<std::uint64_t, bool> by_device;
    const std::lock_guard lock(mutex);
    const auto [place, is_new] = by_device.try_emplace(stamp.device, false);
    if (struct statfs info{}; is_new && ::statfs(on_disk(path).c_str(), &info) == 0) {
        const auto type = static_cast<std::uint32_t>(info.f_type);
        place->second =
            has(known, type) || (type == overlay && write_back_pages(open_file(path, Opening::to_read).number()));
    }
    return place->second;
}

void write_back(const std::string& path) { write_back_pages(open_file(path, Opening::to_read).number()); }

bool is_open_for_writing(const std::string& path) {
    const auto file = open_file(path, Opening::to_read);
    // The lease ends with the descriptor. A writer that comes meanwhile causes a signal, so it is one that is ignored.
    return ::fcntl(file.number(), F_SETSIG, SIGURG) == 0 && ::fcntl(file.number(), F_SETLEASE, F_RDLCK) != 0 &&
           errno == EAGAIN;
}

std::uint64_t free_bytes(const std::string& directory) {
    struct statvfs info {};
    if (::statvfs(directory.c_str(), &info) != 0 || info.f_blocks == 0)
        return std::numeric_limits<std::uint64_t>::max();
    return std::uint64_t{info.f_bavail} * info.f_frsize;
}

bool allows_programs(const std::string& directory) {
    struct statvfs info {};
    return ::statvfs(directory.c_str(), &info) != 0 || (info.f_flag & ST_NOEXEC) == 0;
}

}  // namespace cudac::os
