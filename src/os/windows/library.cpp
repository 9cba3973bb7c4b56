#include "os/library.hpp"

#include "os/windows/win32.hpp"

namespace cudac::os {

void* Library::load(const std::string& name) {
    // Not from the working directory, which anyone's checkout may be.
    return LoadLibraryExW(widened(name).c_str(), nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
}

void* Library::find(const char* name) const {
    return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), name));
}

std::string Library::file_of(const char* /*name*/) const {
    return narrowed(text_from(
        [&](wchar_t* text, DWORD size) { return GetModuleFileNameW(static_cast<HMODULE>(handle_), text, size); }));
}

}  // namespace cudac::os
