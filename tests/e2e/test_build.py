"""What `cudac build` makes, and how it fails."""

import hashlib
import json
import os
import pty
import shlex
import signal
import subprocess
from pathlib import Path

import pytest
from project import BUILD, CUDAC, KERNEL, ROOT, descendants, need, wait_until

CALLER = 'extern __device__ int helper();\n__global__ void k(int* x) { *x = helper(); }\nextern "C" int answer() { return 42; }\n'
HELPER = "__device__ int helper() { return 7; }\n"
SLOW = ROOT / "tests/benchmark/workloads/templates.cu"


@pytest.mark.real_headers
def test_the_headline_command(project):
    project.write("mod.cu", (ROOT / "examples/module/mod.cu").read_text())
    assert "built mod.so" in project.cudac("build", "--libs", "cublas", "mod.cu").stderr
    report = project.checked(project.read("mod.so.json"), "", False)
    assert report["outputs"][0]["digest"] == "sha256:" + hashlib.sha256(project.read("mod.so")).hexdigest()
    assert "device_link" not in report.kinds("ran")
    libraries = project.run("ldd", "mod.so").stdout
    assert "libcublas" in libraries and "not found" not in libraries


@pytest.mark.real_headers
def test_the_example_module_loads_and_runs(project):
    project.build(ROOT / "examples/module/mod.cu", "--libs", "cublas")
    loader = project.cudac("run", ROOT / "examples/module/load.c", code=None)
    if loader.returncode == 77:
        pytest.skip("it loads, but there is no GPU to run it on")
    assert loader.returncode == 0, loader.stderr


@pytest.mark.parametrize(
    "kind, output, start",
    [
        ("static", "k.a", b"!<arch>"),
        ("object", "k.o", b"\x7fELF"),
        ("executable", "k", b"\x7fELF"),
        ("ptx", "k.ptx", b"//"),
        ("cubin", "k.cubin", b"\x7fELF"),
        ("fatbin", "k.fatbin", b"\x50\xed\x55\xba"),
    ],
)
def test_kinds(project, kind, output, start):
    project.write("k.cu", KERNEL + "int main() {}\n")
    for result in ("miss", "hit"):
        assert project.build("k.cu", "--kind", kind, "--arch", "86").result == result
        assert project.read(output).startswith(start)
        assert os.access(project.dir / output, os.X_OK) == (kind == "executable")
        (project.dir / output).unlink()


def test_sources_of_every_sort_and_with_equal_names(project):
    for number, name in enumerate(["a/k.cu", "b/k.cu", "k.cpp", "object.cpp", "archived.cpp"]):
        project.write(name, f'extern "C" int f{number}() {{ return {1 << number}; }}\n')
    project.write(
        "3d.c",
        "int f0(void), f1(void), f2(void), f3(void), f4(void);\nint answer(void) { return f0() + f1() + f2() + f3() + f4(); }\n",
    )
    project.build("object.cpp", "k.cpp", "--kind", "object", "--flags=-fPIC")
    project.build("archived.cpp", "--kind", "static", "--flags=-fPIC")
    report = project.build("3d.c", "a/k.cu", "b/k.cu", "k.cpp", "object.o", "archived.a", "--arch", "80;8.6+PTX")
    assert project.call("3d.so") == 31
    assert set(report["architectures"]) == {"sm_80", "sm_86", "compute_86"}


def test_the_device_link_happens_when_any_input_needs_it(project):
    project.write("a.cu", CALLER)
    project.write("b.cu", HELPER)
    project.write("empty.c", "int answer(void);\nint again(void) { return answer(); }\n")
    assert "device_link" in project.build("a.cu", "b.cu", "--flags", "-rdc=true", "--arch", "80,90").kinds("ran")
    assert project.call("a.so") == 42
    project.build("a.cu", "b.cu", "--kind", "static", "--flags", "-rdc=true -fPIC", "-o", "libab.a")
    for library in (["libab.a"], ["-L.", "--libs", "ab"]):
        assert "--no-device-link" not in project.build("empty.c", *library)["command"]
        assert project.call("empty.so", "again") == 42


def test_symbols_are_hidden_only_on_request(project):
    project.write("k.cpp", 'extern "C" int answer() { return 1; }')
    for option, visible in (([], True), (["--hide-symbols"], False)):
        project.build("k.cpp", *option)
        assert (" answer" in project.run("nm", "-D", "k.so").stdout) == visible


@pytest.mark.parametrize(
    "arguments, code, message",
    [
        (["gone.cu"], 2, "no such source: 'gone.cu'"),
        (["k.cu", "--lbis", "x"], 2, "did you mean --libs"),
        (["k.cu", "--flags", "-D'x"], 2, "never closed"),
        (["k.cu", "--flags", "-O3 fast"], 2, "'fast' is not a flag"),
        (["k.cu", "--flags", "-o x"], 2, "cudac's own -o"),
        (["k.cu", "--kind", "dll"], 2, "shared"),
        (["k.cu", "-j0"], 2, "--jobs"),
        (["k.cu", "--arch", "21"], 2, "sm_80, sm_86"),
        (["k.cu", "-o", "nowhere/k.so"], 2, "there is no directory 'nowhere'"),
        (["k.cu", "-o", "k.cu"], 2, "one of the sources"),
        (["k.cu", "--rpath", "/a:b"], 2, "cannot be a run path"),
        (["k.cu", "--platform", "win32"], 2, "needs --dry-run"),
        (["k.cu", "--set", "cuda.enabled=False"], 2, "cuda.enabled"),
        (["k.cu", "--set", "cuda.root=/nowhere"], 127, "/nowhere/bin/nvcc"),
        (["--report", "k.cu"], 2, "would overwrite"),
        (["other.cpp", "--depfile", "k.cu"], 2, "would overwrite"),
        (["other.cpp", "-o", "k.cu"], 2, "would overwrite"),
        (["k.cu", "--report", "nowhere/r.json"], 2, "there is no directory"),
        (["k.cu", "--depfile", "k.d", "-o", "k.d"], 2, "the output too"),
        (["k.cpp", "--kind", "ptx"], 2, "cannot be made of"),
        ([], 2, "no source"),
    ],
)
def test_bad_input_gets_one_message(project, arguments, code, message):
    project.write("k.cu", KERNEL)
    project.write("other.cpp", "int other;")
    stderr = project.cudac("build", *arguments, code=code).stderr
    assert message in stderr
    assert len([line for line in stderr.splitlines() if not line.startswith("hint")]) == 1
    assert project.read("k.cu").decode() == KERNEL


def test_a_failure_shows_the_lines_and_the_command_and_keeps_the_old_output(project):
    project.write("k.cu", KERNEL)
    project.build("k.cu")
    before = project.read("k.so")
    project.edit("k.cu", "42", "missing")
    stderr = project.cudac("build", "k.cu", "--arch", "80,90", code=1).stderr
    assert stderr.count('"missing" is undefined') == 1
    assert ">    4 |     return missing;" in stderr and "nvcc -shared" in stderr
    assert project.read("k.so") == before
    report = project.checked(project.read("k.so.json"), "", False)
    assert (report["status"], report["diagnostics"][0]["line"]) == ("failed", 4)


def test_a_missing_source_replaces_the_old_report(project):
    project.write("k.so.json", (ROOT / "tests/data/format-1/report.json").read_text())
    project.cudac("build", "k.cu", code=2)
    assert json.loads(project.read("k.so.json"))["status"] == "failed"


def test_noise_is_dropped_and_a_warning_shown_once(project):
    project.write("k.cu", "__global__ void k() { int unused; }\nint f(int x) { if (x) return 1; }\n")
    arguments = ["k.cu", "--kind", "object", "--arch", "80,90"]
    report = project.build(*arguments)
    assert report.stderr.count("missing return statement") == 1
    assert "unused" not in report.stderr and report["suppressed"] == 1
    assert "unused" in project.build(*arguments, "--show-noise").stderr
    assert project.build(*arguments, "-q").stderr == ""


@pytest.mark.real_headers
def test_a_signal_leaves_nothing_behind(project):
    project.write("templates.so", "old")
    build = project.start(CUDAC, "build", SLOW, "-j4")
    wait_until(lambda: "cicc" in descendants(build.pid).values())
    children = descendants(build.pid)
    build.send_signal(signal.SIGINT)
    assert build.wait() == -signal.SIGINT
    wait_until(lambda: not any(Path(f"/proc/{pid}/cwd").exists() for pid in children), 2)
    assert os.listdir(project.dir) == ["templates.so"] and project.read("templates.so") == b"old"
    assert not os.listdir(project.tmp) and not list(project.cache.glob("v1/*/.cudac-tmp*"))
    assert "cicc" not in project.cudac("cache", "list").stdout


@pytest.mark.real_headers
def test_a_killed_stage_is_named(project):
    build = project.start(CUDAC, "build", SLOW)
    os.kill(
        wait_until(lambda: next((pid for pid, name in descendants(build.pid).items() if name == "cicc"), None)),
        signal.SIGKILL,
    )
    stderr = build.communicate()[1]
    assert build.returncode == 1 and "cicc" in stderr and "SIGKILL" in stderr and "memory" in stderr
    assert "cicc" not in project.cudac("cache", "list").stdout


def test_progress_shows_on_a_terminal(project):
    compiler = project.script("slow-g++", 'case "$*" in *k.cpp*) sleep 1.5;; esac\nexec g++ "$@"')
    project.write("k.cpp", "int x;")
    ours, theirs = pty.openpty()
    subprocess.run(
        [CUDAC, "build", "k.cpp", "--kind", "object", "--flags", f"-ccbin {compiler}"],
        stderr=theirs,
        check=True,
        **project.options(env={"TERM": "xterm"}),
    )
    assert b"[0/1] 1 s  host_compile k.cpp\r\x1b[K" in os.read(ours, 65536)


def test_jobs_bound_the_stages_that_run_at_once(project):
    project.write("k.cu", KERNEL)
    stages = [
        stage for stage in project.build("k.cu", "--arch", "80,86,90", "-j2")["stages"] if stage["duration_ms"] > 1
    ]
    at_once = [
        sum(
            other["start_ms"] <= stage["start_ms"] + 0.1 < other["start_ms"] + other["duration_ms"] - 0.2
            for other in stages
        )
        for stage in stages
    ]
    assert max(at_once) <= 2


def test_an_unknown_tool_sends_the_call_to_nvcc(project):
    nvcc = project.script(
        "toolkit/bin/nvcc",
        f'{project.toolchain.nvcc} "$@" || exit\ncase "$*" in *--dryrun*) echo \'#$ polish a.o\' >&2;; esac',
    )
    project.write("k.cu", KERNEL)
    assert "unknown tool: 'polish'" in project.build("k.cu", "--set", f"cuda.root={nvcc}", whole=True)["fallback"]
    assert project.call("k.so") == 42


def test_flags_that_name_files_after_the_output_go_to_nvcc(project):
    project.write("k.cpp", "int f() { return 1; }")
    project.build("k.cpp", "--kind", "object", "--flags=--coverage", whole=True)
    assert (project.dir / "k.gcno").exists()


def test_dry_run_prints_a_command_to_paste(project):
    project.write("my k.cu", KERNEL + 'static_assert(sizeof(TAG) == 5, "");')
    command = project.cudac("build", "my k.cu", "-D", 'TAG="a, b"', "--dry-run").stdout
    assert os.listdir(project.dir) == ["my k.cu"]
    project.run("sh", "-c", command)
    assert project.call("my k.so") == 42
    assert project.build("my k.cu", "--dry-run")["status"] == "planned"


def test_other_platforms_need_no_toolkit(project):
    def command(platform):
        return shlex.split(
            project.cudac(
                "build", "m.cu", "--dry-run", "--platform", platform, "--rpath", "/r", env={"PATH": ""}
            ).stdout
        )

    assert {"/Zi,/MD", "/DEBUG", "m.dll"} <= set(command("win32")) and "-rpath,/r" not in command("win32")
    assert {"-pie", "-undefined,dynamic_lookup", "-rpath,/r", "-fPIC"} <= set(command("darwin"))


def test_make_reads_the_depfile(project):
    project.write("my inc/a#$.h", "int a;")
    project.write("b.h", "int b;")
    project.write("my src/k.cu", '#include "a#$.h"')
    project.write("other.cpp", '#include "b.h"')
    project.build("my src/k.cu", "other.cpp", "-Imy inc", "-o", "my k.so", "--depfile", "k.d")
    project.write("Makefile", "my\\ k.so:\n\t@true\ninclude k.d\n")
    project.run("make", "-q")
    for header in ("my inc/a#$.h", "b.h"):
        project.run("make", "-q", "-W", header, code=1)


@pytest.fixture
def with_compile_commands(any_toolchain):
    project = any_toolchain
    project.write("inc/h.h", "int g();")
    project.write("a.cpp", '#include <cuda_runtime_api.h>\n#include "h.h"\nstatic_assert(N == 2, "");')
    project.write("k.cu", KERNEL)
    for sources in (["k.cu"], ["a.cpp"], ["k.cu"]):
        project.build(
            *sources,
            "-Iinc",
            "-DN=2",
            "--flags",
            "-lineinfo -Wall",
            "--dry-run",
            "--compile-commands",
            "compile_commands.json",
        )
    return project


def test_the_compile_commands_name_each_source_once(with_compile_commands):
    entries = json.loads(with_compile_commands.read("compile_commands.json"))
    assert [entry["file"] for entry in entries] == ["a.cpp", "k.cu"]


@pytest.mark.real_headers
@pytest.mark.tier("clang")
def test_clangd_accepts_the_compile_commands(with_compile_commands):
    for source in ("a.cpp", "k.cu"):
        with_compile_commands.run(need("clangd"), f"--check={source}", "--check-lines=1")


def test_the_cpp_api(project):
    project.write("k.cu", KERNEL)
    example = BUILD / "examples/api/build_module"
    assert project.run(example, "k.cu").stdout.startswith("k.so, cache miss\nfill(float*): ")
    assert "no such source" in project.run(example, "gone.cu", code=2).stderr


def test_run_passes_arguments_streams_and_exit_code(project):
    project.write(
        "echo.c",
        '#include <stdio.h>\nint main(int n, char** v) { printf("%s %c", v[n - 1], getchar()); return n - 2; }',
    )
    result = project.cudac("run", "echo.c", "--", "-o", "a b", input="x", code=1)
    assert (result.stdout, result.stderr) == ("a b x", "")
    result = project.cudac("run", "echo.c", "--repeat", "3", "--", "y", input="")
    assert result.stdout.count("y") == 3 and "3 runs: min" in result.stderr
    assert os.listdir(project.dir) == ["echo.c"]


def test_the_report_replaces_only_a_report(project):
    project.write("k.cpp", "int main() {}")
    theirs = project.write("k.json", '{"schema_version": 3, "precious": true}').read_bytes()
    assert "wrote no report" in project.cudac("build", "k.cpp", "--kind", "executable").stderr
    assert project.read("k.json") == theirs
    (project.dir / "k.json").unlink()
    for result in (b'"result": "partial"', b'"result": "hit"'):
        project.cudac("build", "k.cpp", "--kind", "executable", "-DFRESH")
        assert result in project.read("k.json")


@pytest.mark.parametrize("output", ["-", "/dev/stdout"])
def test_output_to_standard_output_leaves_no_file(project, output):
    project.write("k.cu", KERNEL)
    result = project.run("sh", "-c", f"cudac build k.cu --kind ptx -o {output} > printed")
    assert b".entry" in project.read("printed") and "0 files" not in result.stderr
    assert {file.name for file in project.dir.iterdir()} == {"k.cu", "printed"}


@pytest.mark.parametrize("output, is_told", [("hello", True), ("libhello.so.1", False)])
def test_a_library_with_a_programs_name_is_called_a_library(project, output, is_told):
    project.write("k.cpp", "int main() {}")
    assert ("a shared library" in project.cudac("build", "k.cpp", "-o", output).stderr) == is_told


@pytest.mark.parametrize("name", ["libm", "-lm"])
def test_a_library_named_with_its_prefix(project, name):
    project.write("k.cpp", "int x;")
    assert "without `lib` or `-l`" in project.build("k.cpp", f"--libs={name}", code=1).hints


def test_a_view_replaces_neither_a_source_nor_a_report(project):
    project.write("k.cpp", "int x;")
    project.cudac("build", "k.cpp")
    for name in ("k.cpp", "k.so.json"):
        before = project.read(name)
        assert "would overwrite" in project.cudac("report", "k.so.json", "-o", name, code=2).stderr
        assert project.read(name) == before
    for _ in range(2):
        project.cudac("report", "k.so.json", "--format", "json", "-o", "summary.json")
