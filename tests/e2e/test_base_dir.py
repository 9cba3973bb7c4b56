"""cache.base_dir: checkouts in different places share results."""

import shutil

import pytest
from project import KERNEL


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


def test_a_system_header_is_never_another_checkouts(project):
    """From deep enough a directory, gcc would take the absolute path for being shorter."""
    deep = "/".join("d" * len(str(project.dir)))
    for place in ("one", "two"):
        top = project.dir / place
        project.write(top / "inc/h.h", "int h;")
        project.write(top / deep / "k.cpp", "#include <h.h>")
        env = {"CUDAC_CACHE_BASE_DIR": str(top)}
        project.launch("-c", "-MD", "-isystem", top / "inc", "k.cpp", cwd=top / deep, env=env)
        assert str(top / "inc/h.h") in project.read(top / deep / "k.d").decode()
