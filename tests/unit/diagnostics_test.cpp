#include "diagnostics/messages.hpp"
#include "report/views.hpp"
#include "testing.hpp"

namespace cudac {
namespace {

std::string describe_message(const Report::Diagnostic& each) {
    return fmt::format("{}|{}|{}|{}|{}|{}", each.severity, each.file, each.line, each.column, each.code, each.message);
}

}  // namespace

TEST_CASE("noise goes as whole warnings, and errors never do") {
    const std::map<std::string, std::pair<unsigned, Words>> expected{
        {"unused_and_missing_return", {6, {"940", "-Wreturn-type"}}},
        {"unreachable_default", {0, {"128", "940"}}},
        {"unreachable_enabled", {3, {"128", "940"}}},
        {"skipping_incompatible", {2, {}}},
        {"host_compiler_unused", {0, {"-Wunused-variable", "-Wunused-label"}}},
        {"compile_error", {0, {"error", "info"}}},
        {"unused_as_error", {0, {"177", "info"}}},
        {"link_error", {0, {"error", "error"}}},
        {"old_format_invented", {5, {"error"}}}};
    for (const auto& each : recorded("noise.json")) {
        CAPTURE(each["name"]);
        diagnostics::Collector collector(true);
        collector.add(each["stderr"].get<std::string>());
        Words kept;
        for (const auto& message : collector.kept)
            kept.push_back(message.code.empty() ? message.severity : message.code);
        CHECK(kept == expected.at(each["name"]).second);
        CHECK(collector.suppressed == expected.at(each["name"]).first);
    }
}

TEST_CASE("each tool's messages are recognised") {
    const std::map<std::string, std::string> expected{
        {"a (1).cu(6): warning #177-D: unused", "warning|a (1).cu|6|0|177|unused"},
        {"a.cu(2): catastrophic error: gone", "error|a.cu|2|0||gone"},
        {"\x1B[01m\x1B[Ka.cpp:3:7:\x1B[m \x1B[35mwarning: \x1B[mx [\x1B[1m-Wall\x1B[m]", "warning|a.cpp|3|7|-Wall|x"},
        {"C:\\src\\a.cu(12,5): error C2065: 'x': undeclared identifier\r",
         "error|C:\\src\\a.cu|12|5|C2065|'x': undeclared identifier"},
        {"LINK : fatal error LNK1104: cannot open file", "error||0|0|LNK1104|cannot open file"},
        {"ptxas /tmp/a.ptx, line 30; error   : Feature 'x'", "error||0|0||Feature 'x'"},
        {"ptxas fatal   : Unresolved extern function", "error||0|0||Unresolved extern function"},
        {"nvlink error   : Undefined reference to 'f' in 'a.o'", "error||0|0||Undefined reference to 'f' in 'a.o'"},
        {"/usr/bin/ld: a.o: in function `main':\na.cpp:(.text+0x5): undefined reference to `f()'",
         "error||0|0||undefined reference to `f()'"},
        {"/usr/bin/ld: /x/a.cpp:4: undefined reference to `f()'", "error|/x/a.cpp|4|0||undefined reference to `f()'"},
        {"a.cpp:1:9: error: bad\nint x = y;\n        ^\na.cpp:1:1: note: see\nint x = y;\n^", "error|a.cpp|1|9||bad"},
        {"In file included from a.cpp:1:\nb.h: In instantiation of 'void f() [with T = int]':\na.cpp:2:3:   required "
         "from here\nb.h:4:5: error: no\n    4 | x\nb.h:1:1: note: why",
         "error|b.h|4|5||no"},
        {"a.cu(3): error: no\n          detected during instantiation of \"f\" at line 9\n", "error|a.cu|3|0||no"},
        {"a.cpp:1:9: Fehler: \xBBy\xAB", "info||0|0||a.cpp:1:9: Fehler: \xBBy\xAB"},
    };
    for (const auto& [text, description] : expected) {
        CAPTURE(text);
        const auto messages = diagnostics::read_messages(text);
        REQUIRE(messages.size() == 1);
        CHECK(describe_message(messages[0]) == description);
    }
}

TEST_CASE("no byte of any output is lost or moved") {
    std::mt19937 random(3);
    const Words pieces{"a.cu(1)", "a.c:2:3", ": ", "error", "warning", "note", "\n", "\n", " ",   "^", "In ",
                       ":",       "\x1B[",   "m",  "\xFF",  "ptxas ",  "ld",   "(",  ")",  " [-", "]", ":   "};
    for (int round = 0; round < 20'000; ++round) {
        const auto output = random_text(random, pieces, 24);
        std::string joined;
        for (const auto& message : diagnostics::read_messages(output)) joined += message.text;
        REQUIRE(joined == output);
    }
}

TEST_CASE("printable text is valid UTF-8 on one line, with no control character") {
    CHECK(report::printable("caf\u00E9\t\U0001F600\n") == "caf\u00E9 \U0001F600 ");
    for (const auto* odd : {"\x1B", "\x7F", "\xC2\x9B", "\xFF", "\xE2\x82", "\xED\xA0\x80"}) {
        CHECK(report::printable(fmt::format("a{}z", odd)) == "a\uFFFDz");
        CHECK(report::printable(odd) == "\uFFFD");
    }
}

}  // namespace cudac
