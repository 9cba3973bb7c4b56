// The content of files, read and written in pieces so that memory does not grow with their size.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "os/descriptor.hpp"
#include "os/files.hpp"
#include "os/hasher.hpp"
#include "os/scratch.hpp"

namespace cudac::os {

using Sink = std::function<void(std::string_view)>;

void read_descriptor(int descriptor, const std::string& name, const Sink& sink);
void read_pieces(const std::string& path, const Sink& sink);
/// Each line comes without its line feed.
void read_lines(const std::string& path, const Sink& sink);
/// Throws UsageError past `limit` bytes.
std::string read_file(const std::string& path, std::size_t limit = std::string::npos);
std::string read_standard_input(std::size_t limit);
/// Empty if the file cannot be read.
std::string read_file_or_nothing(const std::string& path);
/// At most `size` bytes from the start; empty if the file cannot be read.
std::string read_head(const std::string& path, std::size_t size);
Digest digest_of_file(const std::string& path);

/// Appears under its name, whole, on commit; otherwise it leaves nothing.
class AtomicFile {
  public:
    explicit AtomicFile(std::string path, Access access = Access::usual);
    ~AtomicFile();
    AtomicFile(const AtomicFile&) = delete;
    AtomicFile& operator=(const AtomicFile&) = delete;

    void write(std::string_view bytes);
    void commit(decltype(rename_file)& rename = rename_file);

  private:
    void flush();

    std::string path_;
    std::string temporary_;
    Descriptor file_;
    std::string pending_;
};

/// Atomic, except for a device or a pipe, which is written to in place.
void write_file(const std::string& path, std::string_view bytes, Access access = Access::usual);
/// Atomic, for a file of the user's: one that exists keeps its permissions, and a link to it stays one.
void rewrite_file(const std::string& path, std::string_view bytes);
/// Atomic, and keeps the file executable if it is.
void copy_file(const std::string& from, const std::string& to);

/// For reading a few places in a file of any size. Empty if there is no such file, or this user may not read it.
/// Any other trouble throws Failure, since a guard or a key would take an empty text for the file's.
class MappedFile {
  public:
    explicit MappedFile(const std::string& path);
    ~MappedFile();
    MappedFile(const MappedFile&) = delete;
    MappedFile& operator=(const MappedFile&) = delete;

    [[nodiscard]] std::string_view bytes() const { return {static_cast<const char*>(start_), size_}; }

  private:
    void* start_ = nullptr;
    std::size_t size_ = 0;
};

enum class Stream : std::uint8_t { out = 1, err = 2 };

/// False if nobody is listening any more.
bool print(Stream stream, std::string_view text);
/// 0 if the stream is no terminal.
unsigned terminal_width(Stream stream);

}  // namespace cudac::os
