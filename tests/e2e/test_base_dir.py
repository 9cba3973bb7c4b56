"""cache.base_dir: checkouts in different places share results."""

import os
import shutil

import pytest
from project import KERNEL, need


@pytest.mark.parametrize(
    "flags, base_dir, result", [("-O2", True, "hit"), ("-O2", False, "partial"), ("-lineinfo", True, "miss")]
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


def test_a_base_dir_that_is_named_through_a_link_is_shared_and_follows_the_link(project):
    env = {"CUDAC_CACHE_BASE_DIR": f"{project.dir}/link:{project.dir}/build"}
    (project.dir / "build").mkdir()
    for place, value in (("one", 1), ("two", 2)):
        project.write(f"{place}/k.cpp", f'extern "C" int answer() {{ return {value}; }}')
        project.run("ln", "-sfn", place, "link")
        project.launch("-shared", project.dir / "link/k.cpp", "-o", "k.so", cwd="build", env=env)
        assert project.call("build/k.so") == value

    for place, result in (("one", "miss"), ("two", "hit")):
        link = project.dir / f"to-{place}"
        link.symlink_to(place)
        project.write(f"{place}/h.h", "")
        project.write(f"{place}/same.cpp", '#include "h.h"\nint same;')
        report = project.launch("-c", "-MMD", link / "same.cpp", cwd=link, env={"CUDAC_CACHE_BASE_DIR": str(link)})
        assert report.result == result
        assert str(link / "h.h") in project.read(link / "same.d").decode()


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


def checkouts(project):
    for place in ("first-place", "second-place"):
        project.write(
            f"{place}/src/k.cu", '#include "h.h"\n__global__ void k(int* p) { *p = triple(*p); }\nint main() {}\n'
        )
        project.write(f"{place}/src/plain.cpp", "int main() {}\n")
        project.write(f"{place}/inc/h.h", "inline __device__ int triple(int x) { return 3 * x; }\n")
        (project.dir / place / "build").mkdir()
        yield project.dir / place


RELOCATE = {"CUDAC_CACHE_RELOCATE": "1"}


@pytest.mark.parametrize("flags", ["-lineinfo", "-g -G", "-g -Xcompiler -ffile-prefix-map={top}=."])
def test_relocate_shares_debug_data_that_leads_to_this_checkouts_sources(project, flags):
    for top in checkouts(project):
        call = [*flags.format(top=top).split(), "--no-compress", f"-I{top}/inc", "-c", top / "src/k.cu"]
        report = project.launch(*call, cwd=top / "build", env={**RELOCATE, "CUDAC_CACHE_BASE_DIR": str(top)})
    assert report.result == "hit"
    os.utime(top / "inc/h.h", (1, 1))
    assert project.launch(*call, cwd=top / "build", env={**RELOCATE, "CUDAC_CACHE_BASE_DIR": str(top)}).result == "hit"
    assert b"-place" not in project.read("second-place/build/k.o")
    if "-g" in flags.split():
        project.run(project.toolchain.nvcc, "k.o", "-o", "k", cwd=top / "build")
        address = next(line for line in project.run("nm", top / "build/k").stdout.splitlines() if " T main" in line)
        place = project.run("addr2line", "-e", top / "build/k", address.split()[0]).stdout.strip()
        assert (top / "build" / place.removesuffix(":3")).samefile(top / "src/k.cu")
    if flags != "-g -Xcompiler -ffile-prefix-map={top}=.":
        assert b'"./../inc/h.h"' in project.read("second-place/build/k.o")


def test_relocate_shares_a_plain_compile_and_leaves_no_trace_once_it_is_off(project):
    for top in checkouts(project):
        env = {"CUDAC_CACHE_BASE_DIR": str(top)}
        call = ["g++", "-g", "-c", top / "src/plain.cpp"]
        project.cudac(*call, cwd=top / "build", env={**RELOCATE, **env})
    assert project.read("first-place/build/plain.o") == project.read("second-place/build/plain.o")
    project.cudac(*call, cwd=top / "build", env=env)
    project.run(*call, "-o", "direct.o", cwd=top / "build")
    assert project.read("second-place/build/plain.o") == project.read("second-place/build/direct.o")


def test_relocate_leaves_a_prefix_map_to_another_place_alone(project):
    top = next(checkouts(project))
    call = ["g++", "-g", f"-ffile-prefix-map={top}=/usr/src/k", "-c", top / "src/plain.cpp"]
    project.cudac(*call, cwd=top, env={**RELOCATE, "CUDAC_CACHE_BASE_DIR": str(top)})
    project.run(*call, "-o", "direct.o", cwd=top)
    assert project.read("first-place/plain.o") == project.read("first-place/direct.o")


@pytest.mark.parametrize(
    "flag, setting", [("-O2", "cache.base_dir lets"), ("-g", "cache.base_dir with cache.relocate")]
)
def test_a_miss_names_the_setting_that_would_have_shared_it(project, flag, setting):
    reasons = [project.launch(flag, "-c", "src/plain.cpp", cwd=top)["cache"]["reason"] for top in checkouts(project)]
    assert reasons[0] == "it is not in the cache"
    assert f"was built in {project.dir}/first-place" in reasons[1] and setting in reasons[1]


def test_a_miss_names_no_setting_that_is_on_already(project):
    """This depfile cannot be shared, since ../inc and the source's own folder would be spelled alike."""
    for top in checkouts(project):
        source = project.write(top / "build/k.cpp", "int k;")
        env = {"CUDAC_CACHE_BASE_DIR": str(top)}
        report = project.launch("-c", "-MD", "-I../inc", source, cwd=top / "build", env=env)
        assert report.result == "miss" and "base_dir" not in report["cache"]["reason"]


@pytest.mark.parametrize(
    "flag, text, result",
    [
        ("-O2", "", "cached"),
        ("-I.", '#include "local.h"\n', "ran"),
        ("-ccbin={script}", "const char* here = HERE;\n", "ran"),
        ("-g", "", "ran"),
        ("-lineinfo", "", "ran"),
        ("-O2", 'void f() { asm(".file 1 \\"x.c\\"\\n.loc 1 1\\nnop"); }\n', "ran"),
    ],
    ids=["plain", "its own header", "a script", "-g", "-lineinfo", "line tables in assembly"],
)
def test_another_build_folder_hits_unless_it_reaches_the_object(project, flag, text, result):
    script = project.script("bin/g++", 'exec g++ -DHERE=\\"$(pwd)\\" "$@"')
    arguments = ("-c", project.write("src/k.cu", text + KERNEL), flag.format(script=script), "-MD")
    for folder in ("one", "other"):
        project.write(f"{folder}/local.h", f"int {folder};")
        report = project.launch(*arguments, cwd=folder)
    assert {stage["status"] for stage in report["stages"] if stage["kind"] == "preprocess"} == {result}
    ours = [project.read(f"other/k.{suffix}") for suffix in "od"]
    project.nvcc_with_our_names(*arguments, cwd="other")
    assert ours == [project.read(f"other/k.{suffix}") for suffix in "od"]


def test_auto_stands_for_each_sources_own_checkout(project):
    for place in ("clone", "deeper/worktree"):
        project.write(f"{place}/.git", "gitdir: elsewhere")
        project.write(f"{place}/build/.keep", "")
        source = project.write(f"{place}/src/k.cu", "const char* file = __FILE__;\n" + KERNEL)
        said = project.cudac(
            "exec", "--set", "cache.base_dir=auto", "--", "nvcc", "-c", source, cwd=f"{place}/build"
        ).stderr
    assert "from the cache: 1" in said and b"../src/k.cu" in project.read("deeper/worktree/build/k.o")


def test_a_second_checkout_starts_no_process_and_gets_its_own_depfile(project):
    for top in checkouts(project):
        call = ["-c", "-MD", f"-I{top}/inc", top / "src/k.cu", "-o", top / "build/k.o"]
        env = {"CUDAC_CACHE_BASE_DIR": str(top), "CUDAC_LOG_FILE": str(top / "log")}
        report = project.launch(*call, cwd=top / "build", env=env)
    assert report.result == "hit"
    assert any("question to" in line and line.endswith(": hit") for line in (top / "log").read_text().splitlines())
    ours = project.read(top / "build/k.d")
    project.nvcc(*call, cwd=top / "build")
    assert ours == project.read(top / "build/k.d")
