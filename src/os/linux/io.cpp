#include "os/io.hpp"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

namespace cudac::os {

MappedFile::MappedFile(const std::string& path) {
    if (!is_file(path)) return;
    const auto file = open_file(path, Opening::to_read);
    if (!file && errno == EACCES) return;
    if (!file) fail("read", path);
    const auto size = ::lseek(file.number(), 0, SEEK_END);
    if (size <= 0) return;
    void* start = ::mmap(nullptr, static_cast<std::size_t>(size), PROT_READ, MAP_PRIVATE, file.number(), 0);
    if (start == MAP_FAILED) fail("read", path);
    start_ = start;
    size_ = static_cast<std::size_t>(size);
}

MappedFile::~MappedFile() {
    if (start_ != nullptr) ::munmap(start_, size_);
}

bool print(Stream stream, std::string_view text) { return write_all(static_cast<int>(stream), text); }

unsigned terminal_width(Stream stream) {
    constexpr unsigned usual_width = 80;
    winsize size{};
    if (::ioctl(static_cast<int>(stream), TIOCGWINSZ, &size) != 0) return 0;
    return size.ws_col > 0 ? size.ws_col : usual_width;
}

}  // namespace cudac::os
