#include "modes/kernel_bodies.hpp"
#include "modes/kernel_choice.hpp"
#include "modes/listing.hpp"
#include "modes/ptx_join.hpp"
#include "testing.hpp"

namespace cudac {
namespace {

std::string without_bodies(const std::string& code) {
    return modes::with_bodies_of("# 1 \"k.cu\"\n" + replace_all(code, "KERNEL", "__attribute__((global))"), {});
}

std::string ptx_part(const std::string& definitions, const std::string& first, const std::string& second) {
    const auto body = [](const std::string& code) {
        return code.empty() ? std::string(modes::kernel_mark) + "0 1" : code;
    };
    return fmt::format(".version 9.0\n{}\n.entry a()\n{{\n{}\n}}\n.entry b()\n{{\n{}\n}}\n", definitions, body(first),
                       body(second));
}

std::string joined(const std::string& first, const std::string& second) { return modes::join_ptx({first, second}); }

}  // namespace

TEST_CASE("a kernel's body is found, whatever stands before, in and after it") {
    const std::string code = GENERATE(
        "KERNEL void k() { BODY; } int AFTER;", "KERNEL void k(); void f() { AFTER; } KERNEL void k() { BODY; }",
        "KERNEL void k(S s = S{}) { f(\"}\", '}', R\"x(})\")x\"); BODY; } void f() { AFTER; }",
        "template <class T> KERNEL enable_if_t<is<T>{}> k() { BODY; } int AFTER;",
        "template <class T> KERNEL void k(T t) requires requires { t.AFTER; } { BODY; }",
        "struct S { friend KERNEL void k(S) { [] { BODY; }(); } ~S() { AFTER; } };",
        "KERNEL void k() asm(\"other\"); KERNEL void k() {\n#pragma unroll\nBODY; } [[nodiscard]] int AFTER();");
    const auto text = without_bodies(code);
    CHECK_FALSE(contains(text, "BODY"));
    CHECK(contains(text, "AFTER") == contains(code, "AFTER"));
    CHECK(contains(text, std::string(modes::kernel_mark) + "0 "));
    CHECK_FALSE(contains(text, std::string(modes::kernel_mark) + "1 "));
}

TEST_CASE("the text after a body keeps its file, line and column, and a pragma in the body keeps its effect") {
    CHECK(without_bodies("KERNEL void k() {\n# 7 \"s.h\" 1 3\n\n  } x").ends_with("\n# 8 \"s.h\" 3\n  } x"));
    CHECK(contains(without_bodies("KERNEL void k() {\n#pragma pack(1)\n}"), "#pragma pack(1)"));
    CHECK_THROWS_AS(without_bodies("KERNEL void k() <% %>"), NotUnderstood);
    CHECK_THROWS_AS(without_bodies("KERNEL void k() { {"), NotUnderstood);
}

TEST_CASE("a pattern matches a part of either name, whatever its spaces") {
    const std::string symbol = "_Z5scaleIiLi2EEvPT_";
    for (const auto* pattern : {"scale", "scale<int,2>", "scale<int, 2>", "sc*2>", "*", "IiLi2", "*scale*"})
        CHECK(modes::is_chosen(symbol, {pattern}));
    for (const auto* pattern : {"Scale", "scale<int,3>", "2>*scale"}) CHECK_FALSE(modes::is_chosen(symbol, {pattern}));
    CHECK(modes::read_patterns(" b ;;a;b") == Words{"a", "b"});
}

TEST_CASE("joined parts have each body, one copy of each variable, and each their own strings") {
    const auto ptx = joined(ptx_part(".global .u32 v;\n.global .b8 $str[1] = {1};", "mov v, $str;", ""),
                            ptx_part(".global .u32 v;\n.global .b8 $str[1] = {2};", "", "mov v, $str;"));
    CHECK(ptx.find(".u32 v;") == ptx.rfind(".u32 v;"));
    for (const auto& [kernel, content] : {std::pair{"a()", "[1] = {1}"}, {"b()", "[1] = {2}"}})
        CHECK(contains(ptx, std::string(between(ptx.substr(ptx.find(kernel)), "v, ", ";")) + content));
    const auto kernels = modes::list_kernels(ptx);
    REQUIRE(kernels.size() == 2);
    CHECK((!kernels[0].id && !kernels[1].id));
}

TEST_CASE("a function that differs between parts is kept apart with its callers, unless its address is used") {
    const auto functions = [](int number) {
        return fmt::format(
            ".func f()\n{{\nadd {};\n}}\n.func g()\n{{\ncall\nf,\n();\n}}\n.func same()\n{{\n$L__BB{}_1:\n}}", number,
            number);
    };
    const auto first = ptx_part(functions(1), "call\ng,\n();", "");
    const auto ptx = joined(first, ptx_part(functions(2), "", "call\ng,\n();"));
    CHECK(contains(ptx, ".func g$part2()\n{\ncall\nf$part2,"));
    CHECK(ptx.ends_with("call\ng$part2,\n();\n}\n"));
    CHECK_FALSE(contains(ptx, "same$"));
    CHECK(contains(error_of([&] { joined(first, ptx_part(functions(2), "", "mov %r, g;")); }), "its address"));
}

TEST_CASE("parts are not joined if they hold anything that is not known to be safe") {
    const auto first = ptx_part(".global .u32 v = 1;", "ret;", "");
    for (const auto* other : {".global .u32 v = 2;", ".alias f, g;", ".section .debug_info { .b8 1 }",
                              ".global .u64 p = a;", ".func f() {"})
        CHECK_THROWS_AS(joined(first, ptx_part(other, "", "ret;")), NotUnderstood);
}

}  // namespace cudac
