#include "cache/keys.hpp"
#include "shortcuts/ignore_lines.hpp"
#include "cache/maintenance.hpp"
#include "os/signals.hpp"
#include "testing.hpp"

namespace cudac {
namespace {

std::optional<Digest> blind_digest(const std::string& text) {
    const os::TemporaryDirectory directory("");
    os::write_file(directory.path() + "/f", text);
    return cache::digest_ignoring_lines(directory.path() + "/f");
}

}  // namespace

TEST_CASE("no flipped bit or cut makes an entry read as something else") {
    const os::TemporaryDirectory directory("");
    cache::Store store(directory.path());
    const auto key = os::digest_of("key");
    const std::string content = "some content, some content, and some more content";
    store.write(cache::EntryKind::manifest, key, content);
    const auto file = store.path_of(cache::EntryKind::manifest, key);
    const auto whole = os::read_file(file);
    for (std::size_t bit = 0; bit < 8 * whole.size(); ++bit) {
        auto damaged = whole;
        damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << (bit % 8)));
        os::write_file(file, damaged);
        REQUIRE(store.read(cache::EntryKind::manifest, key).value_or(content) == content);
        os::write_file(file, whole.substr(0, bit / 8));
        REQUIRE_FALSE(store.read(cache::EntryKind::manifest, key));
    }
}

TEST_CASE("an entry that unpacks past its limit is refused") {
    std::string packed;
    const std::string zeros(1U << 20U, '\0');
    cache::pack(
        {}, zeros.size(), [&](const os::Sink& sink) { sink(zeros); }, [&](std::string_view piece) { packed += piece; });
    CHECK(contains(error_of([&] {
                       cache::unpack(
                           {}, 1000, [&](const os::Sink& sink) { sink(packed); }, [](std::string_view) {});
                   }),
                   "too large"));
}

TEST_CASE("the least recently used entry goes first") {
    const os::TemporaryDirectory directory("");
    cache::Store store(directory.path());
    for (const auto* name : {"old but used", "unused", "new"}) {
        store.write(cache::EntryKind::note, os::digest_of(name), "same size");
        os::sleep_ms(15);
    }
    store.read(cache::EntryKind::note, os::digest_of("old but used"));
    CHECK(cache::shrink(store, 2 * cache::list_entries(store)[0].size).entries == 1);
    CHECK_FALSE(store.read(cache::EntryKind::note, os::digest_of("unused")));
}

TEST_CASE("host code is keyed without kernel bodies and lines, where nothing can see them") {
    const auto base = blind_digest("# 1 \"a.cu\"\nvoid k();\n#if 0\n{ one; }\n#endif\n# 5\nint x;\n");
    REQUIRE(base);
    CHECK(base == blind_digest("# 2 \"a.cu\"\nvoid k();\n#if 0\n{ two;\n# 3\n}\n#endif\n\n# 9 \"a.cu\"\nint x;\n"));
    CHECK(base != blind_digest("# 1 \"a.cu\"\nvoid k();\nint y;\n"));
    CHECK(base != blind_digest("# 1 \"a.cu\" 3\nvoid k();\nint x;\n"));
    CHECK_FALSE(blind_digest("int x = __builtin_LINE();\n"));
    CHECK_FALSE(blind_digest("auto s = R\"x(\n\n# 1\n)x\";\n"));
}

}  // namespace cudac
