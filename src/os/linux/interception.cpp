#include "os/interception.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/file_system.hpp"
#include "os/hasher.hpp"
#include "os/io.hpp"
#include "os/linux/embedded.hpp"
#include "os/linux/interceptor_protocol.hpp"
#include "support/elf.hpp"
#include "support/error.hpp"

namespace cudac::os {
namespace {

std::string install_library(std::string_view bytes, std::string_view prefix, const Words& directories) {
    for (const auto& directory : directories) {
        // LD_PRELOAD has no quoting.
        if (!directory.starts_with('/') || has_any_of(directory, ": $")) continue;
        auto file = fmt::format("{}/{}{:.16}.so", directory, prefix, digest_of(bytes).hex());
        try {
            make_directories(directory, Access::private_to_user);
            if (!allows_programs(directory)) continue;
            if (read_file_or_nothing(file) != bytes || !has_trusted_owner(file)) write_file(file, bytes);
            return file;
        } catch (const Failure&) {
            continue;
        }
    }
    throw Failure(
        fmt::format("cannot keep a library in any of {}. Set cache.dir to a writable directory that allows "
                    "programs, and has no space or colon in its path",
                    join(directories, ", ")));
}

}  // namespace

std::string install_interceptor(const Words& directories) {
    return install_library(interceptor_bytes(), interceptor_protocol::library_prefix, directories);
}

std::string install_recorder(const Words& directories) {
    return install_library(recorder_bytes(), "recorder-", directories);
}

bool is_out_of_interceptors_reach(const std::string& program) {
    struct stat status {};
    if (::stat(program.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
    if ((status.st_mode & S_ISUID) != 0 && status.st_uid != ::getuid()) return true;
    const MappedFile file(program);
    const auto sections = elf::sections(file.bytes());
    return !sections.empty() && std::ranges::none_of(sections, [](const auto& each) { return each.name == ".interp"; });
}

}  // namespace cudac::os
