#include "os/path.hpp"
#include "passes/ignore_lines.hpp"
#include "passes/shortcut.hpp"
#include "snapshot/head_trial.hpp"
#include "testing.hpp"

namespace cudac {
namespace {

std::optional<Digest> blind_digest(const std::string& text) {
    const os::TemporaryDirectory directory("");
    os::write_file(directory.path() + "/f", text);
    return passes::digest_ignoring_lines({directory.path() + "/f"});
}

}  // namespace

TEST_CASE("host code is keyed without kernel bodies and lines, where nothing can see them") {
    const auto base = blind_digest("# 1 \"a.cu\"\nvoid k();\n#if 0\n{ one; }\n#endif\n# 5\nint x;\n");
    REQUIRE(base);
    CHECK(base == blind_digest("# 2 \"a.cu\"\nvoid k();\n#if 0\n{ two;\n# 3\n}\n#endif\n\n# 9 \"a.cu\"\nint x;\n"));
    CHECK(base != blind_digest("# 1 \"a.cu\"\nvoid k();\nint y;\n"));
    CHECK(base != blind_digest("# 1 \"a.cu\" 3\nvoid k();\nint x;\n"));
    CHECK(blind_digest("{stub(a);}\n") == blind_digest("{stub(a);\n\n}\n"));
    CHECK(blind_digest("{stub(a); }\n") == blind_digest("{stub(a);\n\n}\n"));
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
        "struct L { \nstatic L current(const char *\nfile = __builtin_FILE(), int \nline = __builtin_LINE()) { "
        "\nreturn "
        "{}; \n} \n}; ";
    CHECK_FALSE(moves_key(here, "int x; "));
    CHECK_FALSE(moves_key(here + "void f() { \nif (a >= 1) { log(L::current()); }\n} ", "int x; "));
    CHECK_FALSE(moves_key(here + "struct I { int current; \nI() : current(0) \n{ } \n}; ", "int x; "));
    CHECK(moves_key(here, "void f() { log(L::current()); } "));
    CHECK(moves_key(here, "void f() { log((L::current)()); } "));
    CHECK(moves_key("", "int x = __builtin_LINE(); "));
    const std::string asserts = "void f() { int a = 1; (a == 1) ? void(0) : fail(\"=\", __builtin_LINE()); } ";
    CHECK_FALSE(moves_key(asserts, "int x; "));
    CHECK(moves_key("", asserts));
    CHECK(moves_key(here + "void f() { log(L::current(", ")); } "));
    for (const auto* indirect :
         {"void f(L l = L::current()); ", "void f(L l = g(\"; \", L::current())); ",
          "void f(int l = (T{} + L::current().line)); ", "struct M { \nL l{L::current()}; \n}; ",
          "struct M { \nM(int l = __builtin_LINE()); \n}; ",
          "struct M { \nM() : a(0) { } static void f(L l = current()); \n}; ",
          "struct M { static constexpr int v = 0; M(int l = __builtin_LINE()); }; ",
          "struct M { static void f() { } M(int l = __builtin_LINE()); }; ",
          "struct current { current(int l = __builtin_LINE()); }; ", "static void begin(int l = __builtin_LINE()); ",
          "struct M { int (l){__builtin_LINE()}; }; ", "struct M { A<int>l = T{} or __builtin_LINE(); }; ",
          "void f(A<int>= __builtin_LINE()); ", "void f() { struct M { int l = ({ g(); __builtin_LINE(); }); }; } ",
          "auto l = __builtin_source_location(); "}) {
        INFO(indirect);
        CHECK(moves_key(here + indirect, "int x; "));
    }
}

TEST_CASE("a precompiled head is used only if its trial matches the plain compile") {
    const os::TemporaryDirectory head("");
    const auto fault_with = [&](const std::map<std::string, std::string>& changes) {
        for (const auto* name :
             {"plain", "resumed", "messages", "plain.messages", "resumed.messages", "mangling.messages"})
            os::write_file(path::join(head.path(), name), changes.contains(name) ? changes.at(name) : "");
        return snapshot::judge_head_trial(head.path(), {});
    };
    CHECK(fault_with({{"plain", "ret"}, {"resumed", "ret"}}).empty());
    CHECK(fault_with({{"plain.messages", "a.h:1: warning: unused"}, {"messages", "a.h:1: warning: unused"}}).empty());
    CHECK_THAT(fault_with({{"plain", "ret"}, {"resumed", "nop"}}), Mentions("another output"));
    CHECK_THAT(fault_with({{"plain.messages", "a.h:1: warning: unused"}}), Mentions("lacked a warning"));
    CHECK_THAT(fault_with({{"mangling.messages", "warning: the mangled name of 'f' changed"}}), Mentions("ABI"));
}

TEST_CASE("a stub is handed on only when its last byte is there") {
    plan::Graph graph;
    graph.stages.push_back(
        {.kind = &plan::kinds::cicc, .arguments = {plan::implicit_file("s", plan::Use::output, plan::Role::stub)}});
    passes::Selection("", "").rewrite(graph, {.has_cache = true});
    const std::string stub =
        "#pragma GCC diagnostic push\nvoid f() { __cudaRegisterBinary(g); }\n#pragma GCC diagnostic pop\n";
    REQUIRE(graph.stages[0].early_output);
    for (std::size_t size = 0; size <= stub.size(); ++size)
        CHECK(graph.stages[0].early_output.value().is_complete(stub.substr(0, size)) == (size == stub.size()));
}

}  // namespace cudac
