#include "os/descriptor.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "os/folder_aliases.hpp"
#include "os/signals.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace cudac::os {

bool Descriptor::close() { return number_ < 0 || ::close(std::exchange(number_, -1)) == 0; }

Descriptor open_file(const std::string& path, Opening opening, Access access) {
    constexpr std::array flags{O_RDONLY, O_WRONLY | O_CREAT | O_EXCL, O_WRONLY | O_CREAT | O_TRUNC,
                               O_WRONLY | O_APPEND};
    constexpr std::array<mode_t, 3> modes{0666, 0777, 0600};
    return Descriptor(::open(on_disk(path).c_str(), flags.at(static_cast<std::size_t>(opening)) | O_CLOEXEC,
                             modes.at(static_cast<std::size_t>(access))));
}

std::ptrdiff_t read_some(int descriptor, std::span<char> buffer) {
    while (true) {
        const auto size = ::read(descriptor, buffer.data(), buffer.size());
        if (size >= 0 || errno != EINTR) return size;
        throw_if_interrupted();
    }
}

bool write_all(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        const auto written = ::write(descriptor, bytes.data(), bytes.size());
        if (written < 0 && errno != EINTR) return false;
        if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
    }
    return true;
}

void keep_from_children(int descriptor) { ::fcntl(descriptor, F_SETFD, FD_CLOEXEC); }

void fail(std::string_view action, std::string_view path) {
    const auto cause = std::generic_category().message(errno);
    throw Failure(fmt::format("cannot {} {}: {}", action, quoted_text(path), cause));
}

}  // namespace cudac::os
