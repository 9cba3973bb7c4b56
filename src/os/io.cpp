#include "os/io.hpp"

#include <array>
#include <filesystem>

#include "support/error.hpp"

namespace cudac::os {
namespace {

constexpr std::size_t piece_size = 65536;

Sink collect(std::string& text, const std::string& name, std::size_t limit) {
    return [&text, name, limit](std::string_view piece) {
        text += piece;
        if (text.size() > limit) throw UsageError(fmt::format("{} is larger than the limit of {} bytes", name, limit));
    };
}

}  // namespace

void read_descriptor(int descriptor, const std::string& name, const Sink& sink) {
    std::array<char, piece_size> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init): read fills it
    while (true) {
        const auto size = read_some(descriptor, buffer);
        if (size == 0) return;
        if (size < 0) fail("read", name);
        sink({buffer.data(), static_cast<std::size_t>(size)});
    }
}

void read_pieces(const std::string& path, const Sink& sink) {
    const auto file = open_file(path, Opening::to_read);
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
    read_descriptor(0, "standard input", collect(text, "standard input", limit));
    return text;
}

std::string read_file_or_nothing(const std::string& path) {
    // Check that the file exists first: the first exception that a process throws costs more than the check.
    if (!name_exists(path)) return "";
    try {
        return read_file(path);
    } catch (const Failure&) {
        return "";
    }
}

std::string read_head(const std::string& path, std::size_t size) {
    std::string head(size, '\0');
    const auto got = read_some(open_file(path, Opening::to_read).number(), head);
    head.resize(got > 0 ? static_cast<std::size_t>(got) : 0);
    return head;
}

Digest digest_of_file(const std::string& path) {
    Hasher hasher;
    read_pieces(path, [&](std::string_view piece) { hasher.update(piece); });
    return hasher.digest();
}

AtomicFile::AtomicFile(std::string path, Access access)
    : path_(std::move(path)),
      temporary_(temporary_name_beside(path_)),
      file_(open_file(temporary_, Opening::to_create, access)) {
    if (!file_) fail("write", path_);
}

AtomicFile::~AtomicFile() {
    if (!temporary_.empty()) remove_file(temporary_);
}

void AtomicFile::write(std::string_view bytes) {
    if (pending_.empty() && bytes.size() >= piece_size) {
        if (!write_all(file_.number(), bytes)) fail("write", path_);
        return;
    }
    pending_ += bytes;
    if (pending_.size() >= piece_size) flush();
}

void AtomicFile::flush() {
    if (!write_all(file_.number(), pending_)) fail("write", path_);
    pending_.clear();
}

void AtomicFile::commit(decltype(rename_file)& rename) {
    flush();
    if (!file_.close() || !rename(temporary_, path_)) fail("write", path_);
    temporary_.clear();
}

void write_file(const std::string& path, std::string_view bytes, Access access) {
    if (status(path).type == FileType::other || starts_with_any(path, {"/dev/std", "/dev/fd/", "/proc/self/fd/"})) {
        const auto device = open_file(path, Opening::to_append);
        if (!device || !write_all(device.number(), bytes)) fail("write", path);
        return;
    }
    AtomicFile file(path, access);
    file.write(bytes);
    file.commit();
}

void rewrite_file(const std::string& path, std::string_view bytes) {
    auto real = real_path(path);
    if (is_link(real)) real = path::join(path::parent(real), link_target(real));
    std::error_code error;
    const auto old = std::filesystem::status(real, error);
    write_file(real, bytes, error ? Access::usual : Access::private_to_user);
    if (!error) std::filesystem::permissions(real, old.permissions(), error);
}

void copy_file(const std::string& from, const std::string& to) {
    AtomicFile file(to, status(from).executable ? Access::executable : Access::usual);
    read_pieces(from, [&](std::string_view piece) { file.write(piece); });
    file.commit();
}

}  // namespace cudac::os
