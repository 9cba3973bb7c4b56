// The one list of shortcuts.
#include <array>

#include "shortcuts/shortcut.hpp"

namespace cudac::shortcuts {

extern const Shortcut early_cicc, split_host, ignore_lines, early_stub, huge_pages, resume;

std::span<const Shortcut* const> all() {
    static constexpr std::array list{&early_cicc, &split_host, &ignore_lines, &early_stub, &huge_pages, &resume};
    return list;
}

}  // namespace cudac::shortcuts
