// The compilers spend an eighth of their time on page faults. glibc's tunable has malloc ask for huge pages;
// this does the same for gcc's collector and cicc's allocator, which map their memory themselves.
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "os/linux/preloaded/mappings.hpp"
#include "os/linux/preloaded/resume.hpp"
#include "os/linux/preloaded/trace_log.hpp"
#include "os/linux/preloaded/variables.hpp"

namespace {

constexpr size_t huge_page = 2U << 20U;

bool is_wanted = false;
decltype(&mmap) next_mmap = nullptr;

__attribute__((constructor)) void start() {
    const int saved = errno;
    next_mmap = reinterpret_cast<decltype(&mmap)>(dlsym(RTLD_NEXT, "mmap"));
    const char* tunables = cudac::os::find_variable("GLIBC_TUNABLES");
    is_wanted = tunables != nullptr && strstr(tunables, "glibc.malloc.hugetlb=1") != nullptr;
    errno = saved;
}

bool is_mostly_resident(char* start) {
    constexpr size_t smallest_page = 4096;
    unsigned char pages[huge_page / smallest_page]{};  // NOLINT(modernize-avoid-c-arrays)
    size_t resident = 0;
    if (mincore(start, huge_page, pages) != 0) return false;
    for (const auto page : pages) resident += page & 1U;
    return resident * getpagesize() >= huge_page / 2;
}

void copy_mapping(char* first, const char* end) {
    // Older C libraries have no names for these. Linux knows both from 6.1 on.
    constexpr int populate_write = 23;
    constexpr int collapse = 25;
    for (char* at = first + -reinterpret_cast<size_t>(first) % huge_page; at + huge_page <= end; at += huge_page) {
        if (!is_mostly_resident(at)) continue;
        // A huge page that is still shared counts as collapsed, so it is split first.
        if (madvise(at, getpagesize(), populate_write) != 0 || madvise(at, huge_page, collapse) != 0) return;
    }
}

}  // namespace

void cudac::os::resume::copy_head_into_huge_pages() {
    // After a smaller head, a compiler writes too few of its pages for that to pay.
    constexpr long least_kb = 900'000;
    rusage usage{};
    if (is_wanted && getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_maxrss >= least_kb)
        for_each_private_mapping(copy_mapping);
}

extern "C" __attribute__((visibility("default"))) void* advised_mmap(void* place, size_t size, int protection,
                                                                     int flags, int file, off_t offset) __asm__("mmap");

void* advised_mmap(void* place, size_t size, int protection, int flags, int file, off_t offset) {
    // An allocator may start before this library does, and dlsym would then call it again.
    void* start =
        next_mmap != nullptr
            ? next_mmap(place, size, protection, flags, file, offset)
            // NOLINTNEXTLINE(performance-no-int-to-ptr)
            : reinterpret_cast<void*>(cudac::os::tracing::direct_call(
                  SYS_mmap, reinterpret_cast<long>(place), static_cast<long>(size), protection, flags, file, offset));
    if (is_wanted && start != MAP_FAILED && size >= huge_page && (flags & MAP_ANONYMOUS) != 0 &&
        (protection & PROT_WRITE) != 0) {
        const int saved = errno;
        madvise(start, size, MADV_HUGEPAGE);
        errno = saved;
    }
    return start;
}
