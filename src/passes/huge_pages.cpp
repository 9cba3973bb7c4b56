// The compilers spend an eighth of their time on page faults, so they are made to ask the kernel for huge pages. This
// tunable has glibc's malloc do so, and turns on os/linux/preloaded/huge_pages.cpp for the tools that map memory
// themselves.
//
// It is right by construction: the request is only advice to the kernel.
#include "engine/pass.hpp"
#include "os/machine.hpp"

namespace cudac::passes {
namespace {

constexpr std::string_view huge_pages_name = "huge_pages";

void ask_for_huge_pages(const launch::Site& site, launch::Attempt& attempt) {
    // On Arm with pages of 64 KB a huge page has 512 MB, which would cost each tool far more than it saves.
    static const bool is_small = os::huge_page_bytes() <= 2U << 20U;
    const auto tunables = site.environment.get("GLIBC_TUNABLES");
    if (!site.cache.is_on() || !is_small || contains(tunables, "hugetlb")) return;
    attempt.variables["GLIBC_TUNABLES"] =
        fmt::format("{}{}glibc.malloc.hugetlb=1", tunables, tunables.empty() ? "" : ":");
    attempt.note_shortcut(huge_pages_name);
}

}  // namespace

extern const engine::Pass huge_pages{.name = huge_pages_name, .prepare = ask_for_huge_pages};

}  // namespace cudac::passes
