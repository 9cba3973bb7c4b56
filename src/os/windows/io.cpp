#include "os/io.hpp"

#include "os/windows/win32.hpp"

namespace cudac::os {

MappedFile::MappedFile(const std::string& path) {
    if (!is_file(path)) return;
    const auto file = open_file(path, Opening::to_read);
    if (!file && GetLastError() == ERROR_ACCESS_DENIED) return;
    LARGE_INTEGER size{};
    if (!file || GetFileSizeEx(handle_of(file.number()), &size) == 0) fail("read", path);
    if (size.QuadPart == 0) return;
    const auto mapping =
        descriptor_of(CreateFileMappingW(handle_of(file.number()), nullptr, PAGE_READONLY, 0, 0, nullptr));
    start_ = MapViewOfFile(handle_of(mapping.number()), FILE_MAP_READ, 0, 0, 0);
    if (start_ == nullptr) fail("read", path);
    size_ = static_cast<std::size_t>(size.QuadPart);
}

MappedFile::~MappedFile() {
    if (start_ != nullptr) UnmapViewOfFile(start_);
}

bool print(Stream stream, std::string_view text) {
    const auto descriptor = static_cast<int>(stream);
    DWORD mode = 0;
    if (GetConsoleMode(handle_of(descriptor), &mode) == 0) return write_all(descriptor, text);
    // A console would read bytes in its own code page.
    const auto wide = widened(text);
    DWORD written = 0;
    return WriteConsoleW(handle_of(descriptor), wide.data(), static_cast<DWORD>(wide.size()), &written, nullptr) != 0;
}

/// Only a console that obeys escape codes counts.
unsigned terminal_width(Stream stream) {
    HANDLE console = handle_of(static_cast<int>(stream));
    DWORD mode = 0;
    CONSOLE_SCREEN_BUFFER_INFO screen{};
    const bool obeys = GetConsoleMode(console, &mode) != 0 && (mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
    return obeys && GetConsoleScreenBufferInfo(console, &screen) != 0 ? screen.dwSize.X : 0;
}

}  // namespace cudac::os
