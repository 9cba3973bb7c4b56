"""`cudac g++` and its kin give the compiler's own bytes."""

import json
import mmap
import os
import shutil
import tempfile

import pytest
from project import long_only, need, wait_until

SOURCE = '#include "a.h"\nint unused_parameter(int v) { return A; }\nconst char* file() { return __FILE__; }\n'


def compare(project, *command, files, code=0, **options):
    """Returns the report, or None if the call was passed through."""

    def results(run):
        contents = [project.read(name) if code == 0 else None for name in files]
        for name in files:
            (project.dir / name).unlink(missing_ok=True)
        return [run.stdout, run.stderr, *contents]

    expected = results(project.run(*command, code=code, **options))
    reports = project.top / "reports"
    shutil.rmtree(reports, ignore_errors=True)
    project.env["CUDAC_REPORT_DIR"] = str(reports)
    assert results(project.cudac(*command, code=code, **options)) == expected
    report = json.loads(next(reports.iterdir()).read_text())
    return None if report["fallback"] else report


@pytest.fixture
def sources(project):
    project.write("include/a.h", "#define A 1\n")
    for name in ("a.cpp", "a.c", "sub dir/b$.cc"):
        project.write(name, SOURCE)
    return project


@pytest.mark.parametrize(
    "command, files",
    [
        (["g++", "-c", "a.cpp", "-O2", "-Wextra", "-Wall", "-MD"], ["a.o", "a.d"]),
        (["cc", "-g", "-MMD", "-MP", "-MT", "x y", "-MF", "deps", "-o", "out.obj", "-c", "a.c"], ["out.obj", "deps"]),
        (["c++", "-MD", "-c", "sub dir/b$.cc", "-o", "sub dir/b$.o"], ["sub dir/b$.o", "sub dir/b$.d"]),
        (["clang++", "-c", "a.cpp", "-g", "-MD", "-Wunused-parameter"], ["a.o", "a.d"]),
    ],
    ids=["g++", "cc", "c++", "clang++"],
)
def test_a_compile_is_cached_until_a_header_changes(sources, command, files):
    need(command[0])
    for expected in ("miss", "hit"):
        assert compare(sources, *command, "-Ifirst", "-Iinclude", files=files)["cache"]["result"] == expected
    sources.write("first/a.h", "#define A 2\n")
    assert compare(sources, *command, "-Ifirst", "-Iinclude", files=files)["cache"]["result"] == "miss"
    sources.write("first/a.h", "#define A nothing\n")
    compare(sources, *command, "-Ifirst", "-Iinclude", files=files, code=1)


@pytest.mark.parametrize(
    "flags, files",
    [
        (["-E"], []),
        (["-S"], ["a.s"]),
        (["-shared", "-fPIC"], ["a.out"]),
        (["-c", "-fstack-usage"], ["a.o", "a.su"]),
        (["-c", "-Wp,-MD,deps"], ["a.o", "deps"]),
        (["-c", "-Wa,--MD,deps"], ["a.o"]),
        (["-c", "-oglued.o"], ["glued.o"]),
        (["-c", "@flags"], ["a.o"]),
        (["--version"], []),
        (["-c", "--preprocess"], []),
        (["-c", "--assemble"], ["a.s"]),
        (["-c", "-MD", "-MMD"], ["a.o", "a.d"]),
        (["-c", "-fdump-tree-original=dump"], ["a.o", "dump"]),
    ],
    ids=lambda value: " ".join(value),
)
def test_other_calls_pass_through(sources, flags, files):
    sources.write("flags", "-O2")
    assert compare(sources, "g++", "a.cpp", "-Iinclude", *flags, files=files) is None


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_failed_compile_leaves_what_the_compiler_would(sources, compiler):
    need(compiler)
    sources.write("include/a.h", "#define A nothing\n")
    left = []
    for launcher in ([], ["cudac"]):
        (sources.dir / "a.d").unlink(missing_ok=True)
        sources.write("a.o", "old")
        sources.run(*launcher, compiler, "-c", "a.cpp", "-Iinclude", "-MD", code=1)
        left.append({file.name: file.read_text() for file in sources.dir.glob("a.[od]")})
    assert left[0] == left[1]


def test_the_assemblers_messages_name_the_usual_temporary_folder(project):
    project.write("a.c", 'asm("nonsense");')
    assert project.cudac("gcc", "-c", "a.c", code=1).stderr.startswith(f"{project.tmp}/cc")


@pytest.mark.parametrize("folder", ["the project's", "/dev/shm"])
def test_a_write_through_an_open_mapping_is_seen(project, folder):
    with tempfile.NamedTemporaryFile(dir=folder if folder == "/dev/shm" else project.dir) as file:
        file.truncate(4)
        project.write("t.c", f'asm(".data\\n.incbin \\"{file.name}\\"\\n.text");')
        with mmap.mmap(file.fileno(), 4) as table:
            for content in (b"1111", b"2222", b"3333"):
                table[:] = content
                assert compare(project, "gcc", "-c", "t.c", files=["t.o"])["cache"]["result"] == "miss"


def test_a_file_whose_dates_prove_nothing_is_known_by_its_content(project):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        header = project.write(f"{folder}/a.h", "int x = 1;")
        project.write("t.c", f'#include "{header}"')
        results = [compare(project, "gcc", "-c", "t.c", files=["t.o"])["cache"]["result"] for _ in range(2)]
        with header.open("r+b") as file, mmap.mmap(file.fileno(), 0) as text:
            # After a read, tmpfs lets the write through with no fault.
            text[8] = text[8] + 1
        assert [*results, compare(project, "gcc", "-c", "t.c", files=["t.o"])["cache"]["result"]] == [
            "miss",
            "hit",
            "miss",
        ]


def test_explain_names_the_compiler_that_a_call_was_passed_to(sources):
    said = sources.cudac("g++", "-S", "a.cpp", "-Iinclude", env={"CUDAC_EXPLAIN": "1"}).stderr
    assert said == "cudac: g++ ran, with no cache: it is not a compile that cudac understands\n"


def test_a_script_gets_the_call_as_it_is(sources):
    script = sources.script("bin/g++", 'case "$*" in *debug.o*) set -- -g "$@"; esac; exec g++ "$@"')
    assert compare(sources, script, "-c", "a.cpp", "-Iinclude", "-o", "debug.o", files=["debug.o"]) is None


def test_checkouts_under_base_dirs_share_a_compile_and_keep_their_depfiles(project):
    project.env["CUDAC_CACHE_BASE_DIR"] = f"{project.dir}/one:{project.dir}/two"
    for checkout, expected in (("one", "miss"), ("two", "hit")):
        project.write(f"{checkout}/include/a.h", "#define A 1\n")
        source = project.write(f"{checkout}/a.cpp", '#include "a.h"\nint a = A;\n')
        command = ["g++", "-c", source, f"-I{source.parent}/include", "-MMD", "-MP"]
        assert compare(project, *command, files=[f"{checkout}/a.o"], cwd=checkout)["cache"]["result"] == expected
        depfile = project.read(f"{checkout}/a.d").decode().replace("\\\n", "").split()
        assert depfile == ["a.o:", str(source), f"{source.parent}/include/a.h", f"{source.parent}/include/a.h:"]


class Includers:
    """Sources that start with one large header."""

    def __init__(self, project, header):
        self.project = project
        slow = "constexpr int slow() { int v = 0; for (int i = 0; i < 400; ++i) for (int j = 0; j < 999; ++j) v ^= j; return v; }"
        project.write(
            "include/mine.h", f"#include <regex>\n#include <future>\n{slow}\nenum {{ mine = slow() + 1 }};\n{header}\n"
        )
        assert not self.resumes("a") and not self.resumes("b")
        wait_until(lambda: all(head["state"] == "waiting" for head in project.heads()))

    def resumes(self, name, tail="", first="/* A\n   licence. */"):
        text = f"{first}\n#include <mine.h>\n{tail}\nint {name}() {{ return __LINE__ + mine; }}\n"
        self.project.write(f"{name}.cpp", text)
        report = compare(self.project, *self.command(name), files=[f"{name}.o", f"{name}.d"])
        return "resume" in report["stages"][0]["shortcuts"]

    def command(self, name):
        return ["g++", "-O1", "-Wall", "-MD", "-Iinclude", f"-D{name}_EXPORTS", "-c", f"{name}.cpp"]


@pytest.mark.tier("resume")
def test_leading_includes_are_precompiled_for_other_sources_too(project):
    for age, folder in enumerate(("one", "two")):
        os.utime(project.write(f"include/{folder}/all.h", '#pragma once\n#include "own.h"\n'), (age, age))
        project.write(f"include/{folder}/own.h", f"int {folder} = 1;\n")
    # That header changes the target, and restores it.
    intrinsics = "#ifdef __x86_64__\n#include <nmmintrin.h>\n#endif\n"
    uses_them = '#ifdef __x86_64__\n[[gnu::target("sse4.2")]] int sum(int v) { return _mm_crc32_u32(0, v); }\n#endif\n'
    sources = Includers(project, intrinsics + "struct Unguarded {};\n#include <one/all.h>")
    assert sources.resumes("c", uses_them + '#include "one/all.h"\nstd::string text = __FILE__;')
    assert not sources.resumes("d", '#include "two/all.h"')
    # With one date the two are one header, and a hit must end when the dates part.
    os.utime(project.write("include/three/all.h", '#pragma once\n#include "own.h"\n'), (0, 0))
    project.write("include/three/own.h", "int three = 1;\n")
    assert sources.resumes("copy", '#include "three/all.h"')
    os.utime(project.dir / "include/three/all.h", (5, 5))
    assert compare(project, *sources.command("copy"), files=["copy.o"])["cache"]["result"] == "miss"
    assert not sources.resumes("hidden_builtin", "#if __has_builtin(abs)\nint has_it;\n#endif")
    assert not sources.resumes("e", first="/* /* */")
    assert sources.resumes("indented", "int f(int x) {\n    if (x > 3)\n        return 0;\n    return 1;\n}")
    project.run("g++", "-O1", "-Iinclude", "-x", "c++-header", "include/mine.h")
    assert not sources.resumes("after_the_users_own")
    (project.dir / "include/mine.h.gch").unlink()
    project.edit("include/mine.h", "slow() + 1", "slow() + 2")
    assert not sources.resumes("c")


@pytest.mark.parametrize("header", ["#pragma pack(1)", "inline char initial() { return __BASE_FILE__[0]; }"])
def test_a_head_that_would_change_the_result_is_not_precompiled(project, header):
    long_only()
    Includers(project, header)
    assert project.heads() == []


def test_verify_compares_with_the_compiler(sources):
    report = compare(sources, "g++", "-c", "a.cpp", "-MD", "-Iinclude", files=["a.o"], env={"CUDAC_VERIFY": "1"})
    assert report["verified"] == "same"
