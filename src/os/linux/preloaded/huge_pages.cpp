// The compilers spend an eighth of their time on page faults. glibc's tunable has malloc ask for huge pages;
// this does the same for gcc's collector and cicc's allocator, which map their memory themselves.
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "os/linux/preloaded/trace_log.hpp"
#include "os/linux/preloaded/variables.hpp"

namespace {

bool is_wanted = false;
decltype(&mmap) next_mmap = nullptr;

__attribute__((constructor)) void start() {
    const int saved = errno;
    next_mmap = reinterpret_cast<decltype(&mmap)>(dlsym(RTLD_NEXT, "mmap"));
    const char* tunables = cudac::os::find_variable("GLIBC_TUNABLES");
    is_wanted = tunables != nullptr && strstr(tunables, "glibc.malloc.hugetlb=1") != nullptr;
    errno = saved;
}

}  // namespace

extern "C" __attribute__((visibility("default"))) void* advised_mmap(void* place, size_t size, int protection,
                                                                     int flags, int file, off_t offset) __asm__("mmap");

void* advised_mmap(void* place, size_t size, int protection, int flags, int file, off_t offset) {
    constexpr size_t huge_page = 2U << 20U;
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
