// The compilers spend an eighth of their time on page faults, so they are made to ask the kernel for huge pages. This
// tunable has glibc's malloc do so, and turns on os/linux/preloaded/huge_pages.cpp for the tools that map memory
// themselves.
//
// It is right by construction: the request is only advice to the kernel.
#include "execute/stage_run.hpp"
#include "os/machine.hpp"
#include "shortcuts/shortcut.hpp"

namespace cudac::shortcuts {
namespace {

constexpr std::string_view huge_pages_name = "huge_pages";

class HugePages : public execute::StageHook {
  public:
    explicit HugePages(execute::StageRun& run) : run_(run) {}

    std::optional<execute::StageResult> prepare() override {
        const auto tunables = run_.context.environment.get("GLIBC_TUNABLES");
        if (contains(tunables, "hugetlb")) return std::nullopt;
        run_.variables["GLIBC_TUNABLES"] =
            fmt::format("{}{}glibc.malloc.hugetlb=1", tunables, tunables.empty() ? "" : ":");
        run_.note_shortcut(huge_pages_name);
        return std::nullopt;
    }

  private:
    execute::StageRun& run_;
};

std::unique_ptr<execute::StageHook> make_huge_pages(execute::StageRun& run) {
    // On Arm with pages of 64 KB a huge page has 512 MB, which would cost each tool far more than it saves.
    static const bool is_small = os::huge_page_bytes() <= 2U << 20U;
    return run.context.cache.is_on() && is_small ? std::make_unique<HugePages>(run) : nullptr;
}

}  // namespace

extern const Shortcut huge_pages{.name = huge_pages_name, .is_on_by_default = true, .make_hook = make_huge_pages};

}  // namespace cudac::shortcuts
