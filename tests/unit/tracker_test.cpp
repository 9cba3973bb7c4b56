// These run real shell commands under the tracer, in a directory of their own.
#include <filesystem>

#include "cache/header_copies.hpp"
#include "launch/nvcc_wrapper.hpp"
#include "launch/tool_run.hpp"
#include "os/file_system.hpp"
#include "os/signals.hpp"
#include "testing.hpp"

namespace cudac {
namespace {

class Tracked {
  public:
    Tracked() { std::filesystem::current_path(directory_.path()); }
    ~Tracked() { std::filesystem::current_path(before_); }

    os::Environment environment{{{"PATH", "bin:/usr/bin:/bin"}, {"HOME", "/home/one"}}};

    /// Changes the directory's files, untraced.
    void shell(const std::string& command) const { REQUIRE(os::run({{"sh", "-c", command}, environment}).ok()); }

    /// Runs a script with this text. Returns why its result could not be cached; empty if it could.
    std::string observe(const std::string& script, cache::Sensitivity sensitivity = {},
                        const std::string& interpreter = "/bin/sh") {
        os::write_file("tool", fmt::format("#!{}\n{}\n", interpreter, script), os::Access::executable);
        launch::Workspace workspace(environment);
        launch::ToolRun run(workspace, workspace.launch_of({"./tool"}, {}), true);
        os::run(run.launch());
        during_build();
        try {
            dependencies = run.dependencies(
                tracker_, [](const std::string&) { return false; }, sensitivity);
        } catch (const cache::Uncacheable& reason) {
            return reason.what();
        }
        CHECK(change().empty());
        return "";
    }

    std::string change() { return tracker_.check(dependencies, {environment.get("PATH")}).change; }

    std::string change_after(const std::string& command) {
        shell(command);
        return change();
    }

    cache::Dependencies dependencies;
    std::function<void()> during_build = [] {};

  private:
    std::string before_ = os::working_directory();
    os::TemporaryDirectory directory_{""};
    cache::Store store_{""};
    cache::DependencyTracker tracker_{store_, environment};
};

}  // namespace

TEST_CASE_METHOD(Tracked, "a file that was read counts by its content") {
    shell("echo 1 > a; touch -d @1 a");
    REQUIRE(observe(GENERATE("cat a", "cat /proc/self/cwd/a", "read x < a")).empty());
    CHECK(change_after("cp a b; mv b a; touch other").empty());
    CHECK(change_after("echo 2 > a; touch -d @1 a") == "a changed");
    CHECK(change_after("rm a") == "a is gone");
}

TEST_CASE_METHOD(Tracked, "a file that was looked for in vain must stay absent") {
    REQUIRE(observe("cat d/e/a || test -e b").empty());
    CHECK(change_after("touch c").empty());
    CHECK(change_after("touch b") == "./b appeared");
    CHECK(change_after("rm b; mkdir d") == "./d appeared");
}

TEST_CASE_METHOD(Tracked, "a directory that was listed must keep its names") {
    shell("mkdir d; touch d/a");
    REQUIRE(observe(GENERATE("echo d/*", "ls d")).empty());
    CHECK(contains(change_after("touch d/b"), "the directory d"));
}

TEST_CASE_METHOD(Tracked, "where a link leads counts once a tool has asked") {
    shell("mkdir one two; touch one/cc two/cc; ln -s one current; ln -s one/cc cc");
    REQUIRE(observe(GENERATE("readlink cc current", "realpath cc current/cc", "readlink -f current cc")).empty());
    CHECK_FALSE(change_after("ln -sfn two current").empty());
    CHECK(change_after("ln -sfn one current").empty());
    CHECK_FALSE(change_after("ln -sfn two/cc cc").empty());
}

TEST_CASE_METHOD(Tracked, "what a script asked about a file counts") {
    shell("touch a");
    REQUIRE(observe("test -s a || test -x a").empty());
    CHECK_FALSE(change_after(GENERATE("echo 1 > a", "chmod +x a", "mv a b; ln -s b a")).empty());
}

TEST_CASE_METHOD(Tracked, "a program earlier on PATH counts when it appears or becomes executable") {
    const bool is_there = GENERATE(false, true);
    shell(is_there ? "mkdir bin; touch bin/cat" : "true");
    REQUIRE(observe(GENERATE("cat /dev/null", "env cat /dev/null")).empty());
    shell("mkdir -p bin; test -e bin/cat || touch bin/cat; chmod +x bin/cat");
    // A call's key holds PATH, so its dependencies are checked with no search of it.
    environment.variables["PATH"] = GENERATE("", "bin:/usr/bin:/bin");
    CHECK_FALSE(change().empty());
}

TEST_CASE_METHOD(Tracked, "a library that appears on LD_LIBRARY_PATH counts") {
    environment.variables["LD_LIBRARY_PATH"] = "lib";
    shell("mkdir lib");
    REQUIRE(observe("true").empty());
    os::write_file("lib/libc.so.6", "");
    CHECK(change() == "lib/libc.so.6 appeared");
}

TEST_CASE_METHOD(Tracked, "a variable counts if a script, or a file that it sources, names it") {
    shell("echo 'flags=$site_flags' > site.sh");
    REQUIRE(observe(". ./site.sh; echo $HOME $((level + 1))").empty());
    environment.variables["UNRELATED"] = "1";
    CHECK(change().empty());
    const std::string name = GENERATE("site_flags", "HOME", "level");
    environment.variables[name] = "2";
    CHECK(change() == fmt::format("the variable {} changed", name));
}

TEST_CASE_METHOD(Tracked, "every variable counts where the names cannot be read from a script") {
    SECTION("they are computed") { REQUIRE(observe("part=ANY; eval \"echo \\${${part}THING}\"").empty()); }
    SECTION("it is no shell") {
        REQUIRE(observe("print $ENV{'ANY' . 'THING'};", {.to_unknown_programs = false}, "/usr/bin/perl").empty());
    }
    environment.variables["MAKELEVEL"] = "2";
    CHECK(change().empty());
    environment.variables["ANYTHING"] = "1";
    CHECK(contains(change(), "a wrapper may use any"));
}

TEST_CASE_METHOD(Tracked, "a result for this processor says so") {
    REQUIRE(observe("/bin/true -march=native").empty());
    dependencies.circumstances.at(cache::Circumstance::processor) = os::digest_of("another");
    CHECK(contains(change(), "another processor"));
}

TEST_CASE_METHOD(Tracked, "what cannot be vouched for makes a result uncacheable, with the reason") {
    shell("mkfifo pipe; touch old");
    for (const auto& [script, reason] : {std::pair{"echo > log", "wrote log"},
                                         {"rm old", "wrote old"},
                                         {"mkdir made", "wrote made"},
                                         {"cd /", "changed its working directory"},
                                         {"cat /proc/uptime", "/proc/uptime, which may change"},
                                         {"echo | cat /dev/fd/0", "/dev/fd/0, which may change"},
                                         {"env -i /bin/true", "cannot be traced"},
                                         {"dd if=pipe iflag=nonblock", "pipe is not a regular file"},
                                         {"date", "date or time"},
                                         {"uname -n", "uname ran"},
                                         {"perl -e 1", "perl ran"},
                                         {"echo $$", "uses $$"},
                                         {"echo ${HOSTNAME}", "uses HOSTNAME"}}) {
        CAPTURE(script);
        CHECK_THAT(observe(script, {.preprocesses = true}), Mentions(reason));
    }
}

TEST_CASE_METHOD(Tracked, "a file that changes before the run is recorded makes it uncacheable") {
    shell("echo 1 > a");
    during_build = [&] { shell("echo 2 > a"); };
    CHECK(observe("cat a") == "a changed during the build");
}

TEST_CASE_METHOD(Tracked, "another machine's stamps are forgotten, and the content decides") {
    shell("echo 1 > a");
    REQUIRE(observe("cat a").empty());
    REQUIRE(dependencies.forget_stamps());
    CHECK(change().empty());
    REQUIRE(dependencies.forget_stamps());
    CHECK(change_after("echo 2 > a") == "a changed");
}

TEST_CASE_METHOD(Tracked, "two runs that saw a file differently do not merge") {
    shell("echo 1 > a");
    REQUIRE(observe("cat a").empty());
    auto first = dependencies;
    CHECK(first.merge(dependencies));
    shell("echo 2 > a");
    REQUIRE(observe("cat a").empty());
    CHECK_FALSE(first.merge(dependencies));
}

TEST_CASE_METHOD(Tracked, "a wrapper may prepare nvcc's arguments and variables, and do nothing else") {
    // The tracer knows nvcc by its name, so any program will do.
    shell("cp /bin/true nvcc");
    const auto conduct_of = [&](const std::string& script) {
        os::write_file("wrapper", "#!/bin/sh\n" + script, os::Access::executable);
        launch::Workspace workspace(environment);
        launch::ToolRun run(workspace, workspace.launch_of({"./wrapper"}, {}), true);
        const auto exit = os::run(run.launch());
        return launch::judge_wrapper(run.trace(), run.launch(), exit, os::working_directory(), workspace);
    };
    const auto plain = conduct_of("here=$(cd / && pwd); export CPATH=$here; exec ./nvcc -O2");
    CHECK((plain.obstacle.empty() && !plain.outlives_nvcc));
    CHECK(plain.variables == launch::Variables{{"CPATH", "/"}});
    const auto waiting = conduct_of("./nvcc; exit $?");
    CHECK((waiting.obstacle.empty() && waiting.outlives_nvcc));
    for (const auto& [script, obstacle] : {std::pair{"./nvcc && cat /dev/null", "more after nvcc"},
                                           {"./nvcc; if [ -f k.o ]; then strip k.o; fi", "more after nvcc"},
                                           {"echo compiling; exec ./nvcc", "prints"},
                                           {"./nvcc; echo done >&2", "prints"},
                                           {"exec ./nvcc 2>/dev/null", "redirects"},
                                           {"echo >> log; exec ./nvcc", "writes log"},
                                           {"top=$PWD; cd /; exec $top/nvcc", "another directory"},
                                           {"unset HOME; exec ./nvcc", "unsets HOME"},
                                           {"[ \"$1\" = --dryrun ]; exec ./nvcc", "--dryrun"},
                                           {"true", "no nvcc"}}) {
        CAPTURE(script);
        CHECK_THAT(conduct_of(script).obstacle, Mentions(obstacle));
    }
}

TEST_CASE_METHOD(Tracked, "copies of a once-only header count by which share a second or an inode") {
    shell("echo '#pragma once' > a; cp a b; cp a c; touch -d @1 a b; touch -d @2 c");
    REQUIRE(observe("cat a b c", {.preprocesses = true}).empty());
    CHECK(change_after("cp a new; mv new a; touch -d @5.1 a; touch -d @5.9 b").empty());
    CHECK(dependencies.forget_stamps());
    CHECK(change().empty());
    const auto* regrouping = GENERATE("touch -d @6 b", "touch -d @5 c", "ln -f a b", "ln -sf a b");
    CHECK(contains(change_after(regrouping), "the copies of a"));
}

TEST_CASE_METHOD(Tracked, "a digest that is taken over serves only under its stamp") {
    cache::Store store("");
    cache::FileDigests digests(store);
    os::write_file("a", "one");
    const auto stamp = os::status("a").stamp;
    digests.remember("a", {stamp, os::digest_of("taken over")});
    CHECK(digests.at("a", stamp) == os::digest_of(os::does_stamp_follow_content("a", stamp) ? "taken over" : "one"));
    os::write_file("a", "another");
    CHECK(digests.at("a", os::status("a").stamp) == os::digest_of("another"));
}

TEST_CASE("a guard must cover all of a header") {
    CHECK(
        cache::has_include_guard("// A\n/* B\n#if */\n#ifndef G\n#define G 1\n#if A\n#else\n#endif\n#endif /* G */\n"));
    CHECK(cache::has_include_guard("#if !A\n#pragma once\nint a;\n#else\n#error \"A\"\n#endif  // A"));
    CHECK_FALSE(cache::has_include_guard(
        GENERATE("", "int a;\n#ifndef G\n#define G\n#endif", "#ifndef G\n#define G\n#endif\nint a;",
                 "#ifndef G\n#define H\n#endif", "#ifndef G\n#define G\n#else\nint a;\n#endif",
                 "#if _MSC_VER\n#pragma once\n#endif\nint a;", "/*\n#pragma once\n*/", "// \\\n#pragma once")));
}

TEST_CASE("a header only declares if all of it is known to") {
    const std::string start = "#pragma once\r\n// Words; {\n#include <a/b.h>\n";
    CHECK(cache::includes_if_only_declaring(start + "namespace a{namespace b {\n} }  // a\n") == Words{"a/b.h"});
    CHECK(cache::includes_if_only_declaring(
              "#if !A\n#pragma once\nstruct a;\nusing b = a;\n#else\n#error \"A\"\n#endif") == Words());
    const std::string rest =
        GENERATE("struct a {};", "int a;", "namespace {}", "namespace a {", "} namespace a {", "+ 1",
                 "#include \"own.h\"", "#define A", "#if A\nstruct a;\n#endif", "using a = b<c>;",
                 "namespace a {\n#include <b>\n}", "// a \\\nstruct a;", "#include <../a.h>");
    CHECK_FALSE(cache::includes_if_only_declaring(start + rest));
    CHECK_FALSE(cache::includes_if_only_declaring("#if A\n#pragma once\nstruct a;\n#else\nint a;\n#endif"));
}

}  // namespace cudac
