#include "shortcuts/ignore_lines.hpp"
#include "testing.hpp"

namespace cudac {
namespace {

std::optional<Digest> blind_digest(const std::string& text) {
    const os::TemporaryDirectory directory("");
    os::write_file(directory.path() + "/f", text);
    return shortcuts::digest_ignoring_lines({directory.path() + "/f"});
}

}  // namespace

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
