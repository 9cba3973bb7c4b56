#include "os/windows/win32.hpp"

#include <array>

namespace cudac::os {

std::wstring widened(std::string_view text) {
    std::wstring wide(text.size(), L'\0');
    const auto size = static_cast<int>(text.size());
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is passed too
    wide.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size));
    return wide;
}

std::string narrowed(std::wstring_view text, UINT code_page) {
    std::string bytes(3 * text.size(), '\0');
    bytes.resize(WideCharToMultiByte(code_page, 0, text.data(), static_cast<int>(text.size()), bytes.data(),
                                     static_cast<int>(bytes.size()), nullptr, nullptr));
    return bytes;
}

std::wstring native_path(const std::string& path) {
    constexpr std::size_t longest_directory = 247;
    auto given = widened(path);
    const auto full =
        text_from([&](wchar_t* text, DWORD size) { return GetFullPathNameW(given.c_str(), size, text, nullptr); });
    if (full.size() <= longest_directory || full.starts_with(LR"(\\?\)")) return given;
    return full.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + full.substr(1) : LR"(\\?\)" + full;
}

HANDLE handle_of(int descriptor) {
    // No handle is as small as these three.
    constexpr std::array streams{STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};
    if (descriptor < 0) return nullptr;
    return descriptor < 3 ? GetStdHandle(streams.at(descriptor)) : LongToHandle(descriptor);
}

Descriptor descriptor_of(HANDLE handle) { return Descriptor(handle == nullptr ? -1 : HandleToLong(handle)); }

}  // namespace cudac::os
