#include "flags/architectures.hpp"
#include "flags/groups.hpp"
#include "flags/learnt_options.hpp"
#include "os/process.hpp"
#include "support/shell.hpp"
#include "testing.hpp"

namespace cudac {
namespace {

flags::Groups sorted(std::string_view text) { return flags::sort_flags(shell::split(text)); }

}  // namespace

// The dot hides it from a plain run, which needs no nvcc.
TEST_CASE("the table has every option of the installed nvcc, with its arity", "[.nvcc]") {
    unsigned seen = 0;
    for (const auto& line : split(os::run({{"nvcc", "--help"}, os::Environment::current()}).out, "\n")) {
        if (!line.starts_with("--") || !contains(line, "(-")) continue;
        CAPTURE(line);
        const auto head = split(line.substr(0, line.rfind("(-")));
        const auto* option = flags::item(head[0]).option;
        REQUIRE(option != nullptr);
        CHECK(std::string(option->short_name) == std::string(between(line.substr(line.rfind("(-")), "(-", ")")));
        // The help shows no value for these two, and they take one.
        const bool has_value = head.size() > 1 || is_one_of(head[0], {"--dependency-output", "--qpp-config"});
        CHECK((option->arity != flags::Arity::none) == has_value);
        CHECK((option->arity == flags::Arity::list) == contains(line, "..."));
        ++seen;
    }
    CHECK(seen > 100);
}

TEST_CASE("an option that only a newer nvcc's help lists is nvcc's, with its value") {
    const auto help = [] {
        return "--new-mode <mode>   (-new-mode)\n        Use with --described.\n--new-switch   (-nsw)\n"
               "--warn-more   (-Wmore)\n";
    };
    auto words = shell::split("-nsw -O2 --new-mode fast -new-mode=slow --described -Wmore -Xcompiler -nsw");
    CHECK(flags::spelling(flags::take_learnt_options(words, help)) ==
          Words{"-nsw", "--new-mode=fast", "-new-mode=slow"});
    CHECK(words == shell::split("-O2 --described -Wmore -Xcompiler -nsw"));

    words = {"--new-mode", "$(x)"};
    CHECK_THROWS_AS(flags::take_learnt_options(words, help), UsageError);
    words = {"-O2", "-fPIC"};
    CHECK(flags::take_learnt_options(words, []() -> std::string { throw Failure("nvcc was asked"); }).empty());
}

TEST_CASE("flags are routed by exact name, each with its value") {
    const auto nvcc_only =
        "-Xptxas -v -gencode arch=compute_90,code=sm_90 --maxrregcount 32 -lineinfo -G -Werror "
        "cross-execution-space-call";
    CHECK(flags::spelling(sorted(nvcc_only).nvcc) == shell::split(nvcc_only));
    const auto host_only = "-Werror -Wall -Werror=format -Os -Ofast -Og -ggdb -g3 -march=native -fPIC -iquote dir";
    CHECK(sorted(host_only).host == shell::split(host_only));
    CHECK(sorted(host_only).nvcc.empty());
    CHECK(sorted("-Wl,-z,defs -u sym -Xlinker -a,b").linker ==
          std::vector<Words>{{"-z", "defs"}, {"-u", "sym"}, {"-a", "b"}});
    CHECK(sorted("-Wl,--whole-archive a.a -Wl,--no-whole-archive,-Bstatic -lm -Wl,-Bdynamic -lz b.a").linker ==
          std::vector<Words>{{"--whole-archive"},
                             {"a.a"},
                             {"--no-whole-archive", "-Bstatic"},
                             {"-lm"},
                             {"-Bdynamic"},
                             {"-lz"},
                             {"b.a"}});
    CHECK(sorted("-lfoo -l bar").libraries == Words{"foo", "bar"});
    CHECK(contains(error_of([] { sorted("-O3 -arch"); }), "-arch needs a value"));
}

TEST_CASE("a GNU dialect goes to the host, and its standard to the device") {
    const auto groups = sorted("-std=gnu++2a");
    CHECK(groups.host == Words{"-std=gnu++2a"});
    CHECK(flags::spelling(groups.nvcc) == Words{"-std=c++20"});
}

TEST_CASE("an explicit -Xcompiler is cut as nvcc cuts it") {
    CHECK(flags::sort_flags({"-Xcompiler", R"(,"-fPIC",'-O2' -DA=1\,2 -DB=$x)"}).host ==
          Words{"-fPIC", "-O2", "-DA=1,2", "-DB=$x"});
}

TEST_CASE("later flags replace the earlier ones that nvcc would warn of") {
    auto groups = sorted("-O2 -DA -gencode=arch=compute_80,code=sm_80 -ccbin=a");
    flags::add_flags(groups, sorted("-O1 -DB -arch=sm_90"));
    CHECK(flags::spelling(groups.nvcc) == shell::split("-DA -ccbin=a -O1 -DB -arch=sm_90"));
}

TEST_CASE("architectures are read in every spelling") {
    const auto targets = [](const Words& names) {
        return flags::named_architectures(flags::architecture_options(names));
    };
    CHECK(targets({"9.0"}) == Words{"sm_90", "compute_90"});
    CHECK(targets({"80", "sm_90a", "8.6+PTX", "compute_120", "80"}) ==
          Words{"sm_80", "sm_90a", "sm_86", "compute_86", "compute_120"});
    CHECK(contains(error_of([&] { targets({"ampere"}); }), "not an architecture"));
}

}  // namespace cudac
