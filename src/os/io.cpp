#include "os/io.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>

#include "os/signals.hpp"
#include "support/error.hpp"

namespace cudac::os {
namespace {

constexpr std::size_t piece_size = 65536;

Sink collect(std::string& text, const std::string& name, std::size_t limit) {
    return [&text, name, limit](std::string_view piece) {
        text += piece;
        if (text.size() > limit) throw UsageError(concat(name, " is larger than the limit of ", limit, " bytes"));
    };
}

}  // namespace

Descriptor open_to_read(const std::string& path) { return Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC)); }

Descriptor create_to_write(const std::string& path) {
    Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    if (!file) fail("write", path);
    return file;
}

void read_descriptor(int descriptor, const std::string& name, const Sink& sink) {
    std::array<char, piece_size> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init): read fills it
    while (true) {
        const auto size = ::read(descriptor, buffer.data(), buffer.size());
        if (size == 0) return;
        if (size > 0) {
            sink({buffer.data(), static_cast<std::size_t>(size)});
        } else if (errno == EINTR) {
            throw_if_interrupted();
        } else {
            fail("read", name);
        }
    }
}

void read_pieces(const std::string& path, const Sink& sink) {
    const auto file = open_to_read(path);
    if (!file) fail("read", path);
    read_descriptor(file.number(), path, sink);
}

void read_lines(const std::string& path, const Sink& sink) {
    std::string partial;
    read_pieces(path, [&](std::string_view piece) {
        for (auto end = piece.find('\n'); end != std::string_view::npos; end = piece.find('\n')) {
            sink(partial.empty() ? piece.substr(0, end) : std::string_view(partial.append(piece, 0, end)));
            partial.clear();
            piece.remove_prefix(end + 1);
        }
        partial += piece;
    });
    if (!partial.empty()) sink(partial);
}

std::string read_file(const std::string& path, std::size_t limit) {
    std::string text;
    read_pieces(path, collect(text, path, limit));
    return text;
}

std::string read_standard_input(std::size_t limit) {
    std::string text;
    read_descriptor(STDIN_FILENO, "standard input", collect(text, "standard input", limit));
    return text;
}

std::string read_file_or_nothing(const std::string& path) {
    // Asking first is cheaper than a process's first exception.
    if (::access(path.c_str(), R_OK) != 0) return "";
    try {
        return read_file(path);
    } catch (const Failure&) {
        return "";
    }
}

std::string read_head(const std::string& path, std::size_t size) {
    std::string head(size, '\0');
    const auto got = ::read(open_to_read(path).number(), head.data(), size);
    head.resize(got > 0 ? static_cast<std::size_t>(got) : 0);
    return head;
}

Digest digest_of_file(const std::string& path) {
    Hasher hasher;
    read_pieces(path, [&](std::string_view piece) { hasher.update(piece); });
    return hasher.digest();
}

AtomicFile::AtomicFile(std::string path, Access access)
    : path_(std::move(path)), temporary_(temporary_name_beside(path_)) {
    constexpr std::array<mode_t, 3> modes{0666, 0777, 0600};
    const int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    file_ = Descriptor(::open(temporary_.c_str(), flags, modes.at(static_cast<std::size_t>(access))));
    if (!file_) fail("write", path_);
}

AtomicFile::~AtomicFile() {
    if (!temporary_.empty()) remove_file(temporary_);
}

void AtomicFile::write(std::string_view bytes) {
    pending_ += bytes;
    if (pending_.size() >= piece_size) flush();
}

void AtomicFile::flush() {
    if (!write_all(file_.number(), pending_)) fail("write", path_);
    pending_.clear();
}

void AtomicFile::commit() {
    flush();
    if (!file_.close() || ::rename(temporary_.c_str(), path_.c_str()) != 0) fail("write", path_);
    temporary_.clear();
}

void write_file(const std::string& path, std::string_view bytes, Access access) {
    if (status(path).type == FileType::other || starts_with_any(path, {"/dev/std", "/dev/fd/", "/proc/self/fd/"})) {
        const Descriptor device(::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
        if (!device || !write_all(device.number(), bytes)) fail("write", path);
        return;
    }
    AtomicFile file(path, access);
    file.write(bytes);
    file.commit();
}

void copy_file(const std::string& from, const std::string& to) {
    AtomicFile file(to, status(from).executable ? Access::executable : Access::usual);
    read_pieces(from, [&](std::string_view piece) { file.write(piece); });
    file.commit();
}

MappedFile::MappedFile(const std::string& path) {
    if (!is_file(path)) return;
    const auto file = open_to_read(path);
    const auto size = ::lseek(file.number(), 0, SEEK_END);
    if (size <= 0) return;
    void* start = ::mmap(nullptr, static_cast<std::size_t>(size), PROT_READ, MAP_PRIVATE, file.number(), 0);
    if (start == MAP_FAILED) return;
    start_ = start;
    size_ = static_cast<std::size_t>(size);
}

MappedFile::~MappedFile() {
    if (start_ != nullptr) ::munmap(start_, size_);
}

void occupy_standard_streams() {
    for (int number = STDIN_FILENO; number <= STDERR_FILENO; ++number) {
        if (::fcntl(number, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
    }
}

bool print(Stream stream, std::string_view text) { return write_all(static_cast<int>(stream), text); }

unsigned terminal_width(Stream stream) {
    constexpr unsigned usual_width = 80;
    winsize size{};
    if (::ioctl(static_cast<int>(stream), TIOCGWINSZ, &size) != 0) return 0;
    return size.ws_col > 0 ? size.ws_col : usual_width;
}

}  // namespace cudac::os
