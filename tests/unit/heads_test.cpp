#include "snapshot/choice.hpp"
#include "snapshot/precompilable.hpp"
#include "snapshot/unnamed_namespace.hpp"
#include "testing.hpp"

namespace cudac {
namespace {

const std::string long_text = std::string(200'000, 'a') + ";\n";

std::string preprocessed(const std::string& source, const std::string& before, const std::string& tail) {
    return fmt::format("# 0 \"{0}\"\n{1}# 1 \"/big.h\" 1 3\n{2}# 2 \"{0}\" 2\n{3}", source, before, long_text, tail);
}

std::size_t host_head_end(const std::string& middle) {
    const auto cuts = snapshot::cuts_of_host_code(fmt::format(
        "# 1 \"k.cu\"\n# 1 \"a.h\"\n{0}# 1 \"b.h\"\n{1}\n# 1 \"c.h\"\n{0}# 1 \"k.cu\"\n", long_text, middle));
    return cuts.empty() ? 0 : cuts.back().offset / long_text.size();
}

}  // namespace

TEST_CASE("a source's own head is its bytes up to the end of a header") {
    const auto text = preprocessed("a.cu", "", "int x;\n");
    const auto cuts = snapshot::cuts_of_preprocessed(text);
    REQUIRE(cuts.size() == 1);
    CHECK(text.substr(cuts[0].offset) == "# 2 \"a.cu\" 2\nint x;\n");
    CHECK(cuts[0].digest == snapshot::cuts_of_preprocessed(preprocessed("a.cu", "", "int y;\n")).at(0).digest);
    CHECK(cuts[0].digest != snapshot::cuts_of_preprocessed(preprocessed("b.cu", "", "int x;\n")).at(0).digest);
}

TEST_CASE("a shared head leaves out names and nesting, and no text") {
    const auto digest = [](const std::string& text) { return snapshot::share_head(text, "name").cuts.at(0).digest; };
    const auto text = preprocessed("b.cu", "\n\n\n\n# 1 \"/through.h\" 1\n\n\n", "int y;\n");
    CHECK(digest(text) == digest(preprocessed("a.cu", "", "int x;\n")));
    CHECK(digest(text) != digest(preprocessed("b.cu", "# 1 \"/through.h\" 1\nint z;\n", "int y;\n")));
    CHECK(snapshot::share_head(preprocessed("a.cu", "int own;\n", ""), "name").cuts.empty());
    CHECK(snapshot::share_head(preprocessed("a.cu", "# 1 \"/r.h\" 1\nauto s = R\"x(\n# 1 \"no\"\n)x\";\n", ""), "name")
              .cuts.empty());

    const auto head = snapshot::share_head(text, "name");
    const auto input = head.input(text, head.cuts[0]);
    CHECK(input.ends_with("# 2 \"b.cu\" 2\nint y;\n"));
    CHECK(contains(input, "# 1 \"/big.h\" 3\n"));
    CHECK(std::count(input.begin(), input.end(), '\n') == std::count(text.begin(), text.end(), '\n'));
}

TEST_CASE("a source is padded at its end, and only where that cannot show") {
    const auto cuts = [](const char* text) { return snapshot::cuts_of_source(snapshot::padded_source(text)); };
    CHECK(cuts("// a comment\n#include <a>\n #  include <b>\nint x;").size() == 3);
    CHECK(cuts("#define A \\\n").empty());
    CHECK(trim(snapshot::padded_source("int x;")) == "int x;");
    CHECK(snapshot::padded_source("int x;").starts_with("int x;\n"));
    CHECK(snapshot::padded_source("int x;").size() == snapshot::padded_source("int longer;\n").size());
}

TEST_CASE("sources share a head of the preprocessor if their padded texts agree up to its cut") {
    const std::string first = "#include <a>\n#include <b>\nint x;";
    const std::string second = "#include <a>\nint y;";
    const auto cuts = snapshot::shared_cuts_of_source(first);
    const auto others = snapshot::shared_cuts_of_source(second);
    REQUIRE((cuts.size() == 3 && others.size() == 2));
    for (std::size_t i = 0; i < others.size(); ++i) {
        CHECK((cuts[i].digest == others[i].digest && cuts[i].offset % 16 == 0));
        CHECK(snapshot::padded_source(first, cuts[i]).substr(0, cuts[i].offset) ==
              snapshot::padded_source(second, others[i]).substr(0, others[i].offset));
    }
    CHECK(snapshot::shared_cuts_of_source(first + std::string(1U << 16U, '\n'))[0].digest != cuts[0].digest);
    for (const auto* shows_spaces : {"int x;\n", "/* a */ int x;\n", "\xef\xbb\xbf// a\n", "#pragma a\n"})
        CHECK(snapshot::shared_cuts_of_source(shows_spaces).empty());
}

TEST_CASE("a precompiled head ends before any state that gcc would lose") {
    CHECK(host_head_end("#pragma pack(push, 1)\nchar c = '{';\n#pragma pack(pop)\n#if 0\n{\n#endif") == 2);
    for (const auto* middle :
         {"#pragma pack(1)", "#pragma pack(push, 1)", "#pragma GCC visibility push(hidden)", "namespace a {",
          "#pragma GCC diagnostic error \"-Wall\"", "#pragma GCC optimize(\"O0\")", "#include \"other.h\""}) {
        INFO(middle);
        CHECK(host_head_end(middle) == 1);
    }
}

TEST_CASE("a head is precompiled only if all that it holds is known to be safe") {
    for (const auto* safe :
         {"#pragma GCC push_options\n#pragma GCC target(\"avx\")\n#pragma GCC pop_options\n",
          "#pragma pack(push, 1)\nstruct S { char c; };\n#pragma pack(pop)\n",
          "[[nodiscard, gnu::const]] __attribute__((, __nonnull__(1), format(__printf__, 1, 2))) int f(char*, ...);",
          "[[clang::anything(1)]] __attribute__((constructor)) void f() asm(\"g\");",
          "void f() { register int i; asm(\"nop\"); int a[2] = {a[a[0]], 1'000}; }",
          "auto s = R\"x(\n#pragma pack(1)\n__attribute__((init_priority(1)))\n)x\"; char c = '\"';",
          "#if 0\n#if 1\n#endif\n__attribute__((device)) int v;\n#endif\n"}) {
        CAPTURE(safe);
        CHECK_FALSE(snapshot::find_hazard_in_head(safe));
    }
    for (const auto& [text, blamed] :
         {std::pair{"S s __attribute__((used, init_priority(200)));", "init_priority"},
          {"[[gnu::constructor(101)]] void f();", "constructor"},
          {"__attribute\n# 3 \"a.h\"\n((__destructor__ (101))) void f();", "__destructor__"},
          {"[ [ using gnu : init_priority(101) ] ] S s;", "using"},
          {"[[omp::directive(threadprivate(v))]];", "omp"},
          {"__attribute__((of_a_later_gcc)) int v;", "of_a_later_gcc"},
          {"__attribute__((aligned(sizeof(struct [[gnu::copy(S)]] T)))) int v;", "copy"},
          {"__attribute__((format(gcc_diag, 1, 2))) void f(char*, ...);", "format"},
          {"register long counter __asm__(\"r15\");", "__asm__"},
          {"template <class T> concept C = true;", "concept"},
          {"int v <:<:gnu::init_priority(101):>:>;", "<:"},
          {"#pragma GCC diagnostic warning \"-Wshadow\"\n", "#pragma GCC diagnostic warning"},
          {"#pragma GCC push_options\n#pragma GCC pop_options\n#pragma GCC target(\"avx\")\n", "#pragma GCC target"},
          {"#pragma pack(push, a)\n#pragma pack(pop, a)\n", "#pragma pack(push, a)"},
          {"#pragma pack(push, 1)\nauto s = R\"(\n#pragma pack(pop)\n)\";", "a pragma that is still"},
          {"namespace n {\n#pragma omp threadprivate(v)\n}", "#pragma omp"},
          {"#undef NDEBUG\n", "#undef"}}) {
        CAPTURE(text);
        CHECK(snapshot::find_hazard_in_head(text).value_or(snapshot::Hazard()).text.starts_with(blamed));
    }
    CHECK_FALSE(
        snapshot::find_hazard_in_tail("#include \"k.stub.c\"\n#undef A\n#pragma GCC visibility push(hidden)\n"));
    CHECK(snapshot::find_hazard_in_tail("#pragma GCC diagnostic error \"-Wmismatched-tags\"\n"));
}

TEST_CASE("libcu++'s unnamed namespace gets a stand-in only if it holds one constant") {
    const auto renamed = [](const char* id, const char* scope, const char* members) {
        return snapshot::RenamedHostCode::of(
            fmt::format("namespace {0} {{ }}; using namespace ::{1}::{0}; \nnamespace {0} {{ \n# 42\n{2} \n}}\n"
                        "int tail;\n#define _NV_ANON_NAMESPACE {0}\n",
                        fmt::format("_GLOBAL__N__{}", id), scope, members));
    };
    const auto* constant = "constexpr inline __ignore_t ignore{};";
    const auto first = renamed("a", "cuda::std::__4", constant);
    const auto second = renamed("longer", "cuda::std::__4", constant);
    REQUIRE((first && second));
    const auto head_size = first->text.find("int tail;");
    CHECK(first->text.substr(0, head_size) == second->text.substr(0, head_size));
    CHECK(contains(first->text.substr(0, head_size), "extern int ignore;"));
    const auto symbol = fmt::format("_ZN3__4{}{}6ignoreE", snapshot::namespace_alias.size(), snapshot::namespace_alias);
    CHECK(first->with_real_name(symbol) == "_ZN3__413_GLOBAL__N__a6ignoreE");
    CHECK(!first->with_real_name(fmt::format("\"std::{}::ignore\"", snapshot::namespace_alias)));

    CHECK(!renamed("a", "mine", constant));
    for (const auto* members : {"struct T{};", "constexpr struct T{};", "constexpr void f(){};", "int changes{};",
                                "constexpr auto f = []{};", "constexpr int a{};\nconstexpr int b{};"}) {
        INFO(members);
        CHECK(!renamed("a", "cuda::std::__4", members));
    }
}

TEST_CASE("a head is made when it was seen before, and is clearly better than what there is") {
    std::vector<snapshot::Candidate> all{
        {.worth = 100}, {.worth = 110}, {.worth = 200}, {.is_shared = true, .worth = 190}};
    CHECK(snapshot::choose(all).into == nullptr);
    all[0].exists = all[1].was_seen = true;
    CHECK(snapshot::choose(all).from == all.data());
    CHECK(snapshot::choose(all).into == nullptr);
    all[2].was_seen = true;
    CHECK(snapshot::choose(all).from == all.data());
    CHECK(snapshot::choose(all).into == &all[2]);
    all[3].was_seen = true;
    CHECK(snapshot::choose(all).from == nullptr);
    CHECK(snapshot::choose(all).into == &all[3]);
    all[3].is_being_made = true;
    CHECK(snapshot::choose(all).awaited == &all[3]);
    CHECK(snapshot::choose(all).into == nullptr);
}

TEST_CASE("a longer precompiled head for other sources waits until it would have paid") {
    std::vector<snapshot::Candidate> all{
        {.worth = 100, .is_precompiled = true},
        {.worth = 200, .is_precompiled = true, .was_seen = true, .was_seen_elsewhere = true, .sightings = 7}};
    CHECK(snapshot::choose(all).into == &all[1]);
    all[0].exists = true;
    CHECK(snapshot::choose(all).into == nullptr);
    if (GENERATE(false, true))
        all[1].was_seen_here = true;
    else
        ++all[1].sightings;
    CHECK(snapshot::choose(all).into == &all[1]);
}

TEST_CASE("a precompiled head that other sources have too is made before a slightly longer one") {
    std::vector<snapshot::Candidate> all{{.worth = 100, .was_seen = true, .was_seen_elsewhere = true},
                                         {.worth = 110, .was_seen = true}};
    CHECK(snapshot::choose(all).into == &all[1]);
    all[0].is_precompiled = all[1].is_precompiled = true;
    CHECK(snapshot::choose(all).into == all.data());
    all[1].worth = 120;
    CHECK(snapshot::choose(all).into == &all[1]);
}

}  // namespace cudac
