#pragma once

#include "support/text.hpp"

namespace cudac::os {

/// A shared library loaded on demand, which then stays.
class Library {
  public:
    /// The first of these that loads. Throws Failure if none does.
    explicit Library(const Words& names);

    template <typename Function>
    Function* function(const char* name) const {
        return reinterpret_cast<Function*>(address_of(name));
    }

    /// The file that holds this function.
    [[nodiscard]] std::string file_of(const char* name) const;

  private:
    static void* load(const std::string& name);
    [[nodiscard]] void* find(const char* name) const;
    [[nodiscard]] void* address_of(const char* name) const;

    void* handle_ = nullptr;
};

}  // namespace cudac::os
