#pragma once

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

/// False, with errno set, unless every byte was written.
bool write_all(int descriptor, std::string_view bytes);

/// For descriptors that a library opened without saying so.
void keep_from_children(int descriptor);

/// Throws Failure: "cannot ACTION 'PATH': " and what errno says.
[[noreturn]] void fail(std::string_view action, std::string_view path);

}  // namespace cudac::os
