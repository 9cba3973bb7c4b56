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
    CHECK(blind_digest("{stub(a);}\n") == blind_digest("{stub(a);\n\n}\n"));
    CHECK_FALSE(blind_digest("auto s = R\"x(\n\n# 1\n)x\";\n"));
}

TEST_CASE("the key holds the number of every line that could see it") {
    const auto moves_key = [](const std::string& before, const std::string& moved) {
        const auto at = [&](int line) {
            return blind_digest(fmt::format("# 1 \"a.h\"\n{}\n# {} \"a.cu\"\n{}\n", before, line, moved));
        };
        REQUIRE(at(5));
        return at(5) != at(6);
    };
    const std::string here =
        "struct L { \nstatic L here(const char *\nfile = __builtin_FILE(), int \nline = __builtin_LINE()) { \nreturn "
        "{}; \n} \n}; ";
    CHECK_FALSE(moves_key(here, "int x; "));
    CHECK_FALSE(moves_key(here + "void f() { \nif (a >= 1) { log(L::here()); }\n} ", "int x; "));
    CHECK_FALSE(moves_key(here + "struct I { \nI() : here(0) \n{ } \n}; ", "int x; "));
    CHECK(moves_key(here, "void f() { log(L::here()); } "));
    CHECK(moves_key(here, "void f() { log((L::here)()); } "));
    CHECK(moves_key("", "int x = __builtin_LINE(); "));
    for (const auto* indirect : {"void f(L l = L::here()); ", "void f(L l = g(\"; \", L::here())); ",
                                 "void f(int l = (T{} + L::here().line)); ", "struct M { \nL l{L::here()}; \n}; ",
                                 "struct M { \nM(int l = __builtin_LINE()); \n}; ",
                                 "struct M { \nM() : a(0) { } static void f(L l = here()); \n}; "}) {
        INFO(indirect);
        CHECK(moves_key(here + indirect, "int x; "));
    }
}

}  // namespace cudac
