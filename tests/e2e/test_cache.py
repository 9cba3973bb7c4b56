"""The cache saves what it can, and is never stale."""

import os
import shutil

import pytest
from project import CUDAC, KERNEL, need

OBJECT = ["--kind", "object"]


def test_an_unchanged_call_starts_no_process_and_replays_everything(project):
    project.write("k.cu", KERNEL + "int f(int x) { if (x) return 1; }")
    arguments = ["build", "k.cu", "--flags", "-Xptxas -v -MD", "-q"]
    first = project.build(*arguments[1:-1])
    files = project.read("k.so"), project.read("k.d")
    for name in ("k.so", "k.d"):
        (project.dir / name).unlink()
    calls = project.run(
        need("strace"),
        "-f",
        "-e",
        "trace=process",
        CUDAC,
        *arguments,
        "--report=again.json",
        env={"TMPDIR": "/tmp", "ASAN_OPTIONS": "detect_leaks=0"},
    ).stderr
    assert calls.count("execve(") == 1 and "clone" not in calls and "fork" not in calls
    assert (project.read("k.so"), project.read("k.d")) == files
    again = project.build(*arguments[1:-1])
    assert again["diagnostics"] == first["diagnostics"] and again["kernels"] == first["kernels"]
    assert "registers" in again.stderr and "missing return" in again.stderr


@pytest.mark.parametrize("edited", ["k.cu", "k.cuh"])
def test_an_edit_runs_only_the_stages_that_it_reaches(any_toolchain, edited):
    project = any_toolchain
    project.write("k.cu", '#include "k.cuh"\n')
    project.write(edited, KERNEL.replace("{ x[threadIdx.x] = 1.0f; }", "{\n    x[threadIdx.x] = 1.0f;\n}"))
    project.build("k.cu", *OBJECT)

    def after(old, new):
        project.edit(edited, old, new)
        report = project.build("k.cu", *OBJECT, "--explain")
        assert f"{edited} changed" in report.stderr
        assert report["outputs"] == project.build("k.cu", *OBJECT, "--no-cache", "-j1")["outputs"]
        return report.kinds("cached")

    is_gcc = "clang" not in " ".join(project.toolchain.flags)
    assert ("host_compile" in after("1.0f;", "2.0f;\n    x[1] = 3.0f;")) == is_gcc
    assert "ptxas" in after("return 42;", "int more = 1;\n    return 42 + more;")
    assert "ptxas" in after("__global__ void fill", "int before = 5;\n\n__global__ void fill")


def test_editing_one_of_many_sources_rebuilds_one(project):
    sources = [project.write(f"s{n}.cpp", f"int v{n} = 1;").name for n in range(20)] + [
        project.write("k.cu", KERNEL).name
    ]
    project.build(*sources)
    project.edit("s7.cpp", "1", "2")
    assert {stage["source"] for stage in project.build(*sources)["stages"] if stage["status"] == "ran"} == {
        "s7.cpp",
        None,
    }


def test_lines_count_where_the_program_can_see_them(project):
    project.write("k.cu", 'extern "C" int answer() { return __builtin_LINE(); }\nint line(int at = __builtin_LINE());')
    for line in (1, 2):
        project.build("k.cu")
        assert project.call("k.so") == line
        project.edit("k.cu", "extern", "\nextern")


def test_an_assert_as_glibc_2_38_writes_it_pins_only_its_own_line(project):
    check = 'extern "C" void __assert_fail(const char*, const char*, unsigned, const char*) noexcept;\nvoid NAME(int x) {\n    x ? void(0) : __assert_fail("x", __builtin_FILE(), __builtin_LINE(), "f");\n}\n'
    project.write("k.cu", check.replace("NAME", "above") + "//one\n" + KERNEL + "//two\n")
    project.build("k.cu", *OBJECT)
    for old, new, is_saved in (
        ("//one", "\n//one", True),
        ("//two", check.replace("NAME", "below"), False),
        ("//one", "\n//one", False),
    ):
        project.edit("k.cu", old, new)
        report = project.build("k.cu", *OBJECT)
        assert ("host_compile" in report.kinds("cached")) == is_saved
        assert report["outputs"] == project.build("k.cu", *OBJECT, "--no-cache", "-j1")["outputs"]


def test_warnings_move_with_their_lines(project):
    project.write("k.cu", "int f(unsigned a, int b) { return a < b; }")
    for line in (1, 2):
        assert [each["line"] for each in project.build("k.cu", *OBJECT, "--flags=-Wall")["diagnostics"]] == [line]
        project.edit("k.cu", "int f", "\nint f")


def test_the_assemblers_warnings_move_with_their_lines(project):
    project.write("k.cu", KERNEL + """void f() { asm volatile(".warning \\"here\\""); }""")
    for _ in range(2):
        assert project.launch("-c", "k.cu").stderr == project.nvcc("-c", "k.cu").stderr != ""
        project.edit("k.cu", "void f", "\nvoid f")


class TestNeverStale:
    """Each builds a library that answers 1, changes something, and must then get 2."""

    def check(self, project, source, change, *arguments, name="k.cu", env=None):
        project.write(name, source + '\nextern "C" int answer() { return VALUE; }\n')
        env = {} if env is None else env
        project.build(name, *arguments, env=env)
        assert project.build(name, *arguments, env=env).result == "hit"
        assert project.call("k.so") == 1
        change()
        report = project.build(name, *arguments, env=env)
        assert project.call("k.so") == 2
        return report["cache"]["reason"]

    def test_header_that_only_the_host_pass_reads(self, project):
        project.write("h.h", "#define VALUE 1")
        source = '#ifndef __CUDA_ARCH__\n#include "h.h"\n#else\n#define VALUE 0\n#endif'
        assert self.check(project, source, lambda: project.edit("h.h", "1", "2")) == "h.h changed"

    def test_edit_that_keeps_size_and_time(self, project):
        header = project.write("h.h", "#define VALUE 1")
        os.utime(header, ns=(1, 1))
        self.check(
            project,
            '#include "h.h"',
            lambda: (project.edit("h.h", "1", "2"), os.utime(header, ns=(1, 1))),
            name="k.cpp",
        )

    @pytest.mark.parametrize("exists", [True, False])
    def test_header_that_appears_earlier_on_the_path(self, project, exists):
        project.write("late/sub/h.h", "#define VALUE 1")
        if exists:
            project.write("early/sub/other.h", "")
        reason = self.check(
            project,
            "#include <sub/h.h>",
            lambda: project.write("early/sub/h.h", "#define VALUE 2"),
            "-Iearly",
            "-Ilate",
        )
        assert reason.startswith("early") or "/early" in reason

    def test_header_that_has_include_finds(self, project):
        source = "#define S(x) #x\n#define H(x) S(x.h)\n#if __has_include(H(maybe))\n#define VALUE 2\n#else\n#define VALUE 1\n#endif"
        assert self.check(project, source, lambda: project.write("maybe.h", "")) == "./maybe.h appeared"

    def test_dangling_link_that_comes_alive(self, project):
        project.write("late/h.h", "#define VALUE 1")
        (project.dir / "h.h").symlink_to("elsewhere/h.h")
        self.check(
            project, '#include "h.h"', lambda: project.write("elsewhere/h.h", "#define VALUE 2"), "-Ilate", name="k.cpp"
        )

    @pytest.mark.parametrize(
        "variable, before, after",
        [("NVCC_APPEND_FLAGS", "-I1", "-I2"), ("CPATH", "1", "2"), ("INCLUDES", "-I1", "-I2")],
    )
    def test_variable(self, project, variable, before, after):
        for value in "12":
            project.write(f"{value}/h.h", f"#define VALUE {value}")
        env = {variable: before}
        assert after in self.check(
            project, "#include <h.h>", lambda: env.update({variable: after}), name="k.cpp", env=env
        )

    def test_link_on_a_system_include_path_that_is_switched(self, project):
        for value in "12":
            project.write(f"v{value}/h.h", f"#define VALUE {value}")
        (project.dir / "current").symlink_to("v1")
        self.check(
            project,
            "#include <h.h>",
            lambda: project.run("ln", "-sfn", "v2", "current"),
            "--flags",
            f"-isystem {project.dir}/current",
        )

    def test_options_file(self, project):
        project.write("flags.txt", "-DVALUE=1")
        reason = self.check(
            project,
            "",
            lambda: project.edit("flags.txt", "1", "2"),
            "--flags",
            "--options-file flags.txt",
            name="k.cpp",
        )
        assert reason == "the command changed: added -DVALUE=2; removed -DVALUE=1"

    def test_incbin(self, project):
        project.write("data", "\1")
        source = 'asm(".section .rodata\\nblob: .incbin \\"data\\"\\n.text");\nextern "C" __attribute__((visibility("hidden"))) const char blob[];\n#define VALUE blob[0]'
        self.check(project, source, lambda: project.write("data", "\2"))

    def test_library_that_the_link_finds(self, project):
        def make(value):
            project.write("v.c", f"int value = {value};")
            project.run("sh", "-c", "gcc -fPIC -c v.c && rm -f libv.a && ar cr libv.a v.o")

        make(1)
        self.check(
            project, 'extern "C" int value;\n#define VALUE value', lambda: make(2), "-L.", "--libs", "v", name="k.cpp"
        )

    @pytest.mark.parametrize("name", ["k.cu", "k.cpp"])
    @pytest.mark.parametrize("second", ["a copy", "a link"])
    def test_once_only_header_whose_twin_gets_another_date(self, project, name, second):
        header, twin = project.write("a.h", "#pragma once\n+ 1\n"), project.dir / "b.h"
        os.utime(header, ns=(1, 1))
        if second == "a link":
            twin.symlink_to(header)
        else:
            shutil.copy2(header, twin)
        source = 'const int sum =\n#include "a.h"\n#include "b.h"\n;\n#define VALUE sum'
        self.check(project, source, lambda: (twin.unlink(), shutil.copy(header, twin)), name=name)

    def test_compiler_and_what_its_wrapper_reads(self, project):
        compiler = project.script("my-g++", 'exec g++ -DVALUE=${chosen:-1} "$@"')
        env = {}
        self.check(project, "", lambda: env.update(chosen="2"), "--flags", f"-ccbin {compiler}", name="k.cpp", env=env)
        project.cudac("cache", "clear")
        assert "my-g++ changed" in self.check(
            project, "", lambda: project.edit("my-g++", ":-1", ":-2"), "--flags", f"-ccbin {compiler}", name="k.cpp"
        )

    def test_assembler_that_appears_on_path(self, project):
        env = {"PATH": f"{project.dir}/bin:{project.env['PATH']}"}
        source = 'static int value() { int v; asm(".ifndef N\\nN = 1\\n.endif\\nmov $N, %0" : "=r"(v)); return v; }\n#define VALUE value()'
        self.check(
            project,
            source,
            lambda: project.script("bin/as", 'exec /usr/bin/as --defsym N=2 "$@"'),
            name="k.cpp",
            env=env,
        )


def test_a_file_edited_while_it_is_compiled(project):
    compiler = project.script(
        "editing-g++", 'g++ "$@" || exit\ncase "$*" in *k.cpp*) echo "#define VALUE 2" > /proc/self/cwd/h.h;; esac'
    )
    project.write("h.h", "#define VALUE 1")
    project.write("k.cpp", '#include "h.h"\nextern "C" int answer() { return VALUE; }')
    assert "changed during the build" in project.build("k.cpp", "--flags", f"-ccbin {compiler}")["cache"]["reason"]
    project.build("k.cpp", "--flags", f"-ccbin {compiler}")
    assert project.call("k.so") == 2


def test_line_tables_get_the_sources_new_date(project):
    source = project.write("k.cu", KERNEL)
    project.launch("-cubin", "-arch=sm_80", "-lineinfo", "k.cu")
    os.utime(source, (1e9, 1e9))
    assert "ptxas" in project.launch("-cubin", "-arch=sm_80", "-lineinfo", "k.cu").kinds("ran")
    project.nvcc("-cubin", "-arch=sm_80", "-lineinfo", "k.cu", "-o", "theirs")
    assert project.read("k.cubin") == project.read("theirs")


def test_the_time_is_never_cached(project):
    project.write("k.cu", "const char* when = __TIME__;")
    project.build("k.cu", *OBJECT)
    report = project.build("k.cu", *OBJECT)
    assert "preprocess" in report.kinds("ran") and "date or time" in report["cache"]["reason"]


def test_a_tool_that_cannot_be_traced_is_never_cached(project):
    project.write(
        "wrapper.c", '#include <unistd.h>\nint main(int n, char** v) { v[0] = "g++"; return execvp("g++", v); }'
    )
    project.run("gcc", "-static", "wrapper.c", "-o", "static-g++")
    project.write("k.cpp", "int x;")
    for _ in range(2):
        report = project.build("k.cpp", *OBJECT, "--flags", f"-ccbin {project.dir}/static-g++")
        assert report.result == "miss" and "cannot be traced" in report["cache"]["reason"]


def test_a_link_that_writes_a_map_runs_every_time(project):
    project.write("k.cpp", "int x;")
    for _ in range(2):
        project.build("k.cpp", "--flags", "-Wl,-Map=k.map")
        (project.dir / "k.map").unlink()


@pytest.mark.parametrize(
    "flags",
    [
        "-G k.cu",
        "--diag-suppress 177,550 k.cu",
        "-x cu k.cpp",
        "-MD --dependency-output k.d k.cu",
        "-Xcompiler ,-Wall k.cu",
    ],
)
def test_the_second_run_is_a_hit(project, flags):
    project.write(flags.split()[-1], KERNEL)
    assert [project.launch("-c", *flags.split()).result for _ in range(2)] == ["miss", "hit"]


def test_equal_sources_get_their_own_depfiles(project):
    for name in "ab":
        project.write(f"{name}.cu", KERNEL)
        project.launch("-c", "-MD", f"{name}.cu")
        assert project.read(f"{name}.d").startswith(f"{name}.o : {name}.cu ".encode())
    assert project.launch("-c", "-MD", "a.cu", "-o", "c.o").result == "hit"
    assert project.read("c.d").startswith(b"c.o : a.cu ")


def test_a_hit_on_many_objects_looks_at_each_file_a_fixed_number_of_times(project):
    def system_calls(count, *command):
        sources = [project.write(f"s{n}.c", f"int value{n};\n") for n in range(count)]
        project.cudac(*command, *sources)
        traced = project.run(need("strace"), CUDAC, *command, *sources, env={"ASAN_OPTIONS": "detect_leaks=0"})
        return traced.stderr.count("stat")

    for command in (["nvcc", "-c"], ["build", "--kind", "object"]):
        assert system_calls(40, *command) < 4 * system_calls(10, *command)


@pytest.mark.parametrize("tunables, wanted", [("glibc.malloc.arena_max=2", True), ("glibc.malloc.hugetlb=0", False)])
def test_the_tools_ask_for_huge_pages_unless_told_not_to(project, expected, tunables, wanted):
    env = {"GLIBC_TUNABLES": tunables, "ASAN_OPTIONS": "detect_leaks=0"}
    traced = project.run(need("strace"), "-f", "-e", "madvise", CUDAC, "build", "k.cu", "--report", "-", env=env)
    assert (", MADV_HUGEPAGE" in traced.stderr) == wanted
    assert project.checked(traced.stdout, traced.stderr, whole=False)["outputs"] == expected


def test_ptx_for_a_named_architecture_is_cached_and_still_checked(project):
    project.write("k.cu", KERNEL)
    arguments = ("-ptx", "-arch=sm_90", "k.cu")
    assert [project.launch(*arguments).result for _ in range(2)] == ["miss", "hit"]
    ours = project.read("k.ptx")
    project.nvcc(*arguments)
    assert ours == project.read("k.ptx")
    project.edit("k.cu", "x[threadIdx.x] = 1.0f", 'asm volatile("nonsense;")')
    assert project.launch(*arguments, whole=True, code=255).stderr == project.nvcc(*arguments, code=255).stderr
