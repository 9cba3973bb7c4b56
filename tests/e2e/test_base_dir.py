"""cache.base_dir: checkouts in different places share results."""

import shutil

import pytest
from project import KERNEL, need


@pytest.mark.parametrize(
    "flags, base_dir, result", [("-O2", True, "hit"), ("-O2", False, "miss"), ("-lineinfo", True, "miss")]
)
def test_checkouts_share_entries_only_under_base_dir(project, flags, base_dir, result):
    for place in ("first-place", "second-place"):
        source = project.write(f"{place}/src/k.cu", '#include "h.h"\nconst char* file = __FILE__;\n' + KERNEL)
        project.write(f"{place}/inc/h.h", "int h;")
        project.write(f"{place}/cudac.ini", "[cache]\nbase_dir = ." if base_dir else "")
        report = project.build(
            source, "-I", project.dir / place / "inc", "--flags", f"{flags} --no-compress", cwd=place
        )
        shutil.move(project.dir / place, project.dir / f"{place}-built")
    assert report.result == result
    assert b"first-place" not in project.read("second-place-built/k.so")


@pytest.mark.parametrize(
    "arguments, result",
    [
        ("-I{top}/inc {top}/src/k.cu", "hit"),
        ("-I{top}/inc/ -I{top}/build -include {top}/forced/f.h {top}/src/k.cu", "hit"),
        ("-isystem {top}/inc {top}/build/k.cu", "hit"),
        ("-I{top}/inc ../src/k.cu", "hit"),
        ("-I../inc {top}/build/k.cu", "miss"),
    ],
)
def test_depfiles_are_nvccs_in_every_checkout(project, arguments, result):
    for place in ("first", "the sécond"):
        for folder in ("src", "build"):
            project.write(f"{place}/{folder}/k.cu", '#include <h.h>\n#include "near.h"\n' + KERNEL)
            project.write(f"{place}/{folder}/near.h", "int near;")
        for name, text in {"inc/h.h": "int h;", "forced/f.h": '#include "g.h"', "forced/g.h": "int g;"}.items():
            project.write(f"{place}/{name}", text)
        top = project.dir / place
        call = ["-c", "-MD", "-MP", *(word.format(top=top) for word in arguments.split())]
        report = project.launch(*call, cwd=top / "build", env={"CUDAC_CACHE_BASE_DIR": str(top)})
        ours = project.read(top / "build/k.d")
        project.nvcc(*call, cwd=top / "build")
        assert ours.decode() == project.read(top / "build/k.d").decode()
    assert report.result == result


@pytest.mark.parametrize("depth, included", [(100, "h.h"), (0, "far/" + "../far/" * 30 + "../h.h")])
def test_a_system_header_is_never_another_checkouts(project, depth, included):
    """gcc names one by its real path where that is the shorter."""
    build = "/".join("d" * (depth + 1))
    for place in ("one", "two"):
        top = project.dir / place
        project.write(top / "inc/h.h", "int h;")
        (top / "inc/far").mkdir()
        project.write(top / build / "k.cpp", f"#include <{included}>")
        env = {"CUDAC_CACHE_BASE_DIR": str(top)}
        project.launch("-c", "-MD", "-isystem", top / "inc", "k.cpp", cwd=top / build, env=env)
        assert str(top / "inc/h.h") in project.read(top / build / "k.d").decode()


def test_a_prefix_map_still_applies(project):
    source = project.write("src/k.cpp", "const char* file = __FILE__;")
    flag = f"-Xcompiler=-ffile-prefix-map={project.dir}=mapped"
    project.launch("-c", source, flag, env={"CUDAC_CACHE_BASE_DIR": str(project.dir)})
    assert b"mapped/src/k.cpp" in project.read("k.o")


def test_coverage_data_names_its_own_checkout(project):
    flags = ["-ccbin", need("clang++"), "-Xcompiler=-fprofile-instr-generate,-fcoverage-mapping"]
    for place in ("one", "two"):
        project.write(f"{place}/k.cpp", "int f() { return 1; }")
        project.launch("-c", "k.cpp", *flags, cwd=place, env={"CUDAC_CACHE_BASE_DIR": str(project.dir)})
    project.nvcc("-c", "k.cpp", *flags, "-o", "theirs.o", cwd="two")
    assert project.read("two/k.o") == project.read("two/theirs.o")
