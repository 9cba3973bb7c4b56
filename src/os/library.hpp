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

  private:
    void* address_of(const char* name) const;

    void* handle_ = nullptr;
};

}  // namespace cudac::os
