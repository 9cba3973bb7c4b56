#include "toolkit/libraries.hpp"

#include "os/io.hpp"
#include "os/machine.hpp"
#include "os/path.hpp"
#include "support/elf.hpp"
#include "support/error.hpp"

namespace cudac::toolkit {
namespace {

Words system_library_dirs() {
    const auto multiarch = fmt::format("{}-linux-gnu", os::processor());
    return {"/usr/lib/" + multiarch, "/lib/" + multiarch, "/usr/lib64", "/usr/lib", "/lib64", "/lib"};
}

Words file_names(const std::string& library) {
    if (library.starts_with(':')) return {library.substr(1)};
    return {fmt::format("lib{}.so", library), fmt::format("lib{}.a", library)};
}

std::string find_library(const std::string& library, const Words& directories) {
    for (const auto& directory : directories) {
        for (const auto& name : file_names(library)) {
            if (auto file = path::join(directory, name); os::is_file(file)) return file;
        }
    }
    return "";
}

/// Python wheels ship libcublas.so.13 with no libcublas.so beside it.
std::string find_versioned_library(const std::string& library, const Words& directories) {
    for (const auto& directory : directories) {
        for (const auto& name : os::list_directory(directory)) {
            if (name.starts_with(fmt::format("lib{}.so.", library))) return path::join(directory, name);
        }
    }
    return "";
}

void require_driver_library(const Words& given, const Toolkit& toolkit, Linkage& linkage) {
    Words stubs;
    for (const auto& directory : toolkit.library_dirs()) stubs.push_back(directory + "/stubs");
    if (const auto stub = find_library("cuda", stubs); !stub.empty()) {
        if (path::parent(stub) != toolkit.own_library_dir() + "/stubs")
            add_once(linkage.library_dirs, path::parent(stub));
    } else if (find_library("cuda", given).empty() && find_library("cuda", system_library_dirs()).empty()) {
        throw Failure(
            fmt::format("cannot link against libcuda: no driver is installed, and the toolkit has no stub in {}",
                        join(stubs, ", ")));
    }
}

bool object_may_be_relocatable(std::string_view image) {
    const auto sections = elf::sections(image);
    // An LTO object gets its real sections only at link time, so assume that it may hold relocatable device code.
    return sections.empty() || std::any_of(sections.begin(), sections.end(), [](const elf::Section& section) {
               return section.name == "__nv_relfatbin" || section.name.starts_with(".gnu.lto_");
           });
}

bool archive_may_be_relocatable(std::string_view members) {
    constexpr std::size_t header_size = 60;
    while (members.size() >= header_size) {
        const auto size = leading_number(members.substr(48, 10));
        const bool is_index = members[0] == '/' && !is_digit(members[1]);
        if (!is_index && object_may_be_relocatable(members.substr(header_size, size))) return true;
        members.remove_prefix(std::min<std::uint64_t>(header_size + size + size % 2, members.size()));
    }
    return false;
}

bool file_may_be_relocatable(const std::string& file) {
    constexpr std::string_view archive_magic = "!<arch>\n";
    const os::MappedFile mapped(file);
    const auto bytes = mapped.bytes();
    if (bytes.starts_with(archive_magic)) return archive_may_be_relocatable(bytes.substr(archive_magic.size()));
    // glibc's libm.a is a linker script, which nvlink does not follow.
    return !bytes.empty() && !bytes.starts_with("/* GNU ld script") && object_may_be_relocatable(bytes);
}

}  // namespace

bool is_shared_library(std::string_view file) { return file.ends_with(".so") || contains(path::name(file), ".so."); }

Linkage locate_libraries(Linkage wanted, const Toolkit& toolkit, const std::string& compile_directory) {
    const Words given = wanted.library_dirs;
    const auto toolkit_dirs = toolkit.library_dirs();
    const auto own = toolkit.own_library_dir();
    const auto system = system_library_dirs();
    const auto use = [&](const std::string& file) {
        const auto directory = path::parent(file);
        if (file.empty() || has(system, directory)) return;
        if (directory != own && find_library(':' + path::name(file), given).empty())
            add_once(wanted.library_dirs, directory);
        const auto absolute = path::is_absolute(directory) && !contains(directory, "..") ? path::normal(directory)
                                                                                         : os::real_path(directory);
        if (is_shared_library(file) && path::name(absolute) != "stubs") add_once(wanted.run_paths, absolute);
    };
    for (auto& library : wanted.libraries) {
        if (library == "cuda") {
            require_driver_library(given, toolkit, wanted);
            continue;
        }
        auto file = find_library(library, given);
        if (file.empty()) file = find_library(library, toolkit_dirs);
        if (file.empty()) file = find_library(library, {path::join(compile_directory, library)});
        if (file.empty() && find_library(library, system).empty()) {
            file = find_versioned_library(library, toolkit_dirs);
            if (!file.empty()) library = ':' + path::name(file);
        }
        use(file);
    }
    use(find_library(":libcudart_static.a", toolkit_dirs));
    return wanted;
}

bool may_need_device_link(const Words& inputs, const Linkage& linkage, const Toolkit& toolkit,
                          const os::Environment& environment) {
    Words directories = linkage.library_dirs;
    append(directories, toolkit.library_dirs());
    append(directories, environment.list("LIBRARY_PATH"));
    directories.emplace_back("/usr/local/lib");
    append(directories, system_library_dirs());
    Words files = inputs;
    for (const auto& library : linkage.libraries) {
        // nvlink looks for archives only, even where the linker takes a shared library.
        const auto archive = file_names(library).back();
        if (!is_shared_library(archive)) add_once(files, find_library(':' + archive, directories));
    }
    return std::any_of(files.begin(), files.end(), file_may_be_relocatable);
}

}  // namespace cudac::toolkit
