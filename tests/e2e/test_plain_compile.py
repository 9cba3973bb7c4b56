"""`cudac g++` and its kin give the compiler's own bytes."""

import json
import shutil

import pytest
from project import need, wait_until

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
        (["-c", "-oglued.o"], ["glued.o"]),
        (["-c", "@flags"], ["a.o"]),
        (["--version"], []),
    ],
    ids=lambda value: " ".join(value),
)
def test_other_calls_pass_through(sources, flags, files):
    sources.write("flags", "-O2")
    assert compare(sources, "g++", "a.cpp", "-Iinclude", *flags, files=files) is None


def test_checkouts_under_base_dirs_share_a_compile_and_keep_their_depfiles(project):
    project.env["CUDAC_CACHE_BASE_DIR"] = f"{project.dir}/one:{project.dir}/two"
    for checkout, expected in (("one", "miss"), ("two", "hit")):
        project.write(f"{checkout}/include/a.h", "#define A 1\n")
        source = project.write(f"{checkout}/a.cpp", '#include "a.h"\nint a = A;\n')
        command = ["g++", "-c", source, f"-I{source.parent}/include", "-MMD", "-MP"]
        assert compare(project, *command, files=[f"{checkout}/a.o"], cwd=checkout)["cache"]["result"] == expected
        depfile = project.read(f"{checkout}/a.d").decode().replace("\\\n", "").split()
        assert depfile == ["a.o:", str(source), f"{source.parent}/include/a.h", f"{source.parent}/include/a.h:"]


def test_leading_includes_are_precompiled_for_other_sources_too(project):
    head = "/* A\n   licence. */\n#include <future>\n// Why.\n#include <regex>\n#include <mine.h>\n"
    project.write("include/mine.h", "#include <cassert>\nenum { mine = 1 };\nstruct Unguarded {};\n")

    def was_resumed(name, tail, flag):
        project.write(f"{name}.cpp", f"{head}{tail}\nint {name}() {{ assert(mine); return __LINE__ + mine; }}\n")
        command = ["g++", "-O1", "-Wall", "-MD", "-Iinclude", flag, "-c", f"{name}.cpp"]
        report = compare(project, *command, files=[f"{name}.o", f"{name}.d"])
        return "resume" in report["stages"][0]["shortcuts"]

    assert not was_resumed("a", "", "-Da_EXPORTS") and not was_resumed("b", "", "-Db_EXPORTS")
    wait_until(lambda: [head["state"] for head in project.heads()] == ["waiting"])
    assert was_resumed("c", "#include <cassert>\nstd::string text = __FILE__;", "-Dc_EXPORTS")
    assert not was_resumed("d", "static int warns;", "-Dd_EXPORTS")
    project.edit("include/mine.h", "mine = 1", "mine = 2")
    assert not was_resumed("c", "#include <cassert>\nstd::string text = __FILE__;", "-Dc_EXPORTS")


def test_verify_compares_with_the_compiler(sources):
    report = compare(sources, "g++", "-c", "a.cpp", "-MD", "-Iinclude", files=["a.o"], env={"CUDAC_VERIFY": "1"})
    assert report["verified"] == "same"
