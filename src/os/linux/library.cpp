#include "os/library.hpp"

#include <dlfcn.h>

namespace cudac::os {

void* Library::load(const std::string& name) { return dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL); }

void* Library::find(const char* name) const { return dlsym(handle_, name); }

std::string Library::file_of(const char* name) const {
    Dl_info place{};
    return dladdr(find(name), &place) != 0 ? place.dli_fname : "";
}

}  // namespace cudac::os
