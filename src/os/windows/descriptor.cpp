#include "os/descriptor.hpp"

#include <array>

#include "os/windows/win32.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace cudac::os {

bool Descriptor::close() {
    if (number_ < 0) return true;
    // Closing on the way out must not hide why something else failed.
    const auto earlier = GetLastError();
    if (CloseHandle(handle_of(std::exchange(number_, -1))) == 0) return false;
    SetLastError(earlier);
    return true;
}

Descriptor open_file(const std::string& path, Opening opening, Access /*access*/) {
    constexpr std::array<DWORD, 4> dispositions{OPEN_EXISTING, CREATE_NEW, CREATE_ALWAYS, OPEN_EXISTING};
    auto* const handle =
        CreateFileW(native_path(path).c_str(), opening == Opening::to_read ? GENERIC_READ : GENERIC_WRITE,
                    FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                    dispositions.at(static_cast<std::size_t>(opening)), FILE_ATTRIBUTE_NORMAL, nullptr);
    if (opening == Opening::to_append && handle != INVALID_HANDLE_VALUE) SetFilePointer(handle, 0, nullptr, FILE_END);
    return descriptor_of(handle);
}

std::ptrdiff_t read_some(int descriptor, std::span<char> buffer) {
    DWORD size = 0;
    if (ReadFile(handle_of(descriptor), buffer.data(), static_cast<DWORD>(buffer.size()), &size, nullptr) != 0)
        return size;
    return GetLastError() == ERROR_BROKEN_PIPE ? 0 : -1;
}

bool write_all(int descriptor, std::string_view bytes) {
    constexpr std::size_t most_at_once = 1U << 20U;
    for (DWORD written = 0; !bytes.empty(); bytes.remove_prefix(written)) {
        const auto size = static_cast<DWORD>(std::min(bytes.size(), most_at_once));
        if (WriteFile(handle_of(descriptor), bytes.data(), size, &written, nullptr) == 0) return false;
    }
    return true;
}

void fail(std::string_view action, std::string_view path) {
    const auto error = GetLastError();
    const auto cause = narrowed(text_from([&](wchar_t* text, DWORD size) {
        return FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr, error, 0, text,
                              size / 2, nullptr);
    }));
    throw Failure(fmt::format("cannot {} {}: {}", action, quoted_text(path), trim(cause)));
}

}  // namespace cudac::os
