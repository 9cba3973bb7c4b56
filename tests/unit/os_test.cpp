#include "os/machine.hpp"
#include "os/path.hpp"
#include "os/slots.hpp"
#include "testing.hpp"

namespace cudac {

TEST_CASE("the tightest control group above the process sets its limits") {
    const os::TemporaryDirectory root("");
    const auto write = [&](const std::string& file, const std::string& text) {
        os::make_directories(path::parent(root.path() + file));
        os::write_file(root.path() + file, text);
    };
    write("/proc/meminfo", "MemTotal: 9000000 kB\nMemAvailable: 8000000 kB\n");
    CHECK(os::memory(root.path()).available_kb == 8'000'000);
    SECTION("version 2") {
        write("/proc/self/cgroup", "0::/a/b\n");
        write("/sys/fs/cgroup/a/b/memory.max", "max\n");
        write("/sys/fs/cgroup/a/memory.max", GENERATE("4096000\n", "max\n"));
        if (contains(os::read_file(root.path() + "/sys/fs/cgroup/a/memory.max"), "max"))
            write("/sys/fs/cgroup/a/memory.high", "4096000\n");
        write("/sys/fs/cgroup/a/memory.current", "2048000\n");
        write("/sys/fs/cgroup/a/memory.stat",
              "anon 5\ninactive_file 1000000\nslab_reclaimable 24000\nslab_unreclaimable 99999\n");
        write("/sys/fs/cgroup/a/cpu.max", "50000 100000\n");
    }
    SECTION("version 1") {
        write("/proc/self/cgroup", "3:cpu,cpuacct:/a\n2:memory:/a\n");
        write("/sys/fs/cgroup/memory/a/memory.limit_in_bytes", "4096000\n");
        write("/sys/fs/cgroup/memory/a/memory.usage_in_bytes", "2048000\n");
        write("/sys/fs/cgroup/memory/a/memory.stat", "inactive_file 0\ntotal_inactive_file 1024000\n");
        write("/sys/fs/cgroup/cpu/a/cpu.cfs_quota_us", "100000\n");
        write("/sys/fs/cgroup/cpu/a/cpu.cfs_period_us", "100000\n");
    }
    CHECK(os::memory(root.path()).available_kb == 3000);
    CHECK(os::usable_cores(root.path()) == 1);
}

TEST_CASE("a rename without a flush replaces a file, but no directory, and leaves nothing behind") {
    const os::TemporaryDirectory directory("");
    const auto at = [&](const char* name) { return path::join(directory.path(), name); };
    for (const auto* text : {"first", "second"}) {
        os::write_file(at("new"), text);
        REQUIRE(os::rename_without_flush(at("new"), at("out")));
        CHECK(os::read_file(at("out")) == text);
        CHECK(os::list_directory(directory.path()) == Words{"out"});
    }
    os::make_directories(at("folder"));
    CHECK_FALSE(os::rename_without_flush(at("out"), at("folder")));
    CHECK(os::is_directory(at("folder")));
}

TEST_CASE("a slot counts the others that are still held") {
    const os::TemporaryDirectory directory("");
    const auto table = directory.path() + "/slots";
    std::optional<os::Slot> first(std::in_place, table);
    const os::Slot second(table);
    const os::Slot third(table);
    CHECK(second.others() == 2);
    first.reset();
    CHECK(second.others() == 1);
}

TEST_CASE("a file that is not committed leaves nothing") {
    const os::TemporaryDirectory directory("");
    os::AtomicFile(directory.path() + "/file").write("text");
    CHECK(os::list_directory(directory.path()).empty());
}

TEST_CASE("a stamp is trusted only once the clock has moved past it") {
    CHECK_FALSE(os::Stamp{.changed_ns = 5'000'000'001}.settled(5'000'000'001));
    CHECK(os::Stamp{.changed_ns = 5'000'000'001}.settled(5'000'000'002));
    CHECK_FALSE(os::Stamp{.changed_ns = 5'000'000'000}.settled(6'500'000'000));
}

}  // namespace cudac
