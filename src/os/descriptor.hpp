#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace cudac::os {

/// An open file, pipe or directory, closed when dropped.
class Descriptor {
  public:
    Descriptor() = default;
    explicit Descriptor(int number) : number_(number) {}
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Descriptor() { close(); }

    [[nodiscard]] int number() const { return number_; }
    explicit operator bool() const { return number_ >= 0; }
    /// False if the system reports only now that a write failed.
    bool close();

  private:
    int number_ = -1;
};

enum class Access : std::uint8_t { usual, executable, private_to_user };
enum class Opening : std::uint8_t { to_read, to_create, to_overwrite, to_append };

/// Closed if it cannot be opened; `fail` then says why. Children do not inherit it.
Descriptor open_file(const std::string& path, Opening opening, Access access = Access::private_to_user);

/// How many bytes were read: 0 at the end, and less on a failure. Descriptors 0 to 2 are the standard streams.
std::ptrdiff_t read_some(int descriptor, std::span<char> buffer);

/// False unless every byte was written.
bool write_all(int descriptor, std::string_view bytes);

/// For descriptors that a library opened without saying so.
void keep_from_children(int descriptor);

/// Throws Failure: "cannot ACTION 'PATH': " and why the last call to the system failed.
[[noreturn]] void fail(std::string_view action, std::string_view path);

}  // namespace cudac::os
