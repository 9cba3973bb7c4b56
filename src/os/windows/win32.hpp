// The Windows API, and cudac's UTF-8 text and descriptors in its terms.
#pragma once

#define WIN32_LEAN_AND_MEAN
#include <windows.h>
// These need windows.h first.
#include <aclapi.h>
#include <bcrypt.h>
#include <shellapi.h>

#include "os/descriptor.hpp"

namespace cudac::os {

std::wstring widened(std::string_view text);
std::string narrowed(std::wstring_view text, UINT code_page = CP_UTF8);
/// In the form that is not limited to 260 characters, if it needs that.
std::wstring native_path(const std::string& path);

/// A descriptor's number is its handle, which Windows keeps within 32 bits.
HANDLE handle_of(int descriptor);
Descriptor descriptor_of(HANDLE handle);

/// For the calls that fill a buffer with text and return its length. Empty if the call fails.
template <typename Fill>
std::wstring text_from(Fill fill) {
    constexpr DWORD longest = 32768;
    std::wstring text(longest, L'\0');
    const DWORD length = fill(text.data(), longest);
    text.resize(length < longest ? length : 0);
    return text;
}

}  // namespace cudac::os
