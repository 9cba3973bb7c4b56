"""The graph's files are nvcc's, byte for byte, given equal temporary names and seed."""

import re

import pytest
from project import KERNEL, ROOT, cases, long_only

UNNAMED = """namespace {
__global__ void hidden(int* x) { *x = VALUE; }
struct Starter { Starter() { hidden<<<1, 1>>>(nullptr); } } starter;
}
"""
HOST_ONLY_FIRST = (
    "#ifndef __CUDA_ARCH__\nint first() { return 1; }\n#endif\n" + UNNAMED + "int second() { return 2; }\n"
)
TWO_ARCHITECTURES = "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=[sm_90,compute_90]"


def compare(project, *arguments):
    seed = ["--frandom-seed=1"] if project.toolchain.has_seed else []
    theirs = project.nvcc_with_our_names(*arguments, *seed, "-o", "out")
    expected = project.read("out")
    (project.dir / "out").unlink()
    report = project.launch(*arguments, *seed, "-o", "out", env={"CUDAC_JOBS": "4"})
    assert project.read("out") == expected
    assert report.stderr == theirs.stderr
    return report


@pytest.mark.parametrize("workload", cases(["small", "thrust", "templates"], tier="differential", but=["small"]))
@pytest.mark.real_headers
def test_workloads(project, workload):
    if workload == "thrust":
        long_only()
    report = compare(
        project,
        "-c",
        "-O3",
        "-Xcompiler",
        "-fPIC",
        "-arch=sm_90",
        str(ROOT / f"tests/benchmark/workloads/{workload}.cu"),
    )
    assert "assemble" in report.kinds("ran")


@pytest.mark.parametrize(
    "flags",
    cases(
        [
            "-c",
            "-c -O3",
            "-c -g",
            "-c -G",
            "-c -lineinfo",
            "-dc",
            f"-c {TWO_ARCHITECTURES}",
            "-ptx",
            "-shared -Xcompiler -fPIC -rdc=true",
            "-c -use_fast_math -maxrregcount=32",
        ],
        tier="differential",
        but=["-c -G", f"-c {TWO_ARCHITECTURES}", "-ptx", "-shared -Xcompiler -fPIC -rdc=true"],
    ),
)
@pytest.mark.real_headers
def test_flags(any_toolchain, flags):
    any_toolchain.write("k.cu", KERNEL + UNNAMED + "__device__ __managed__ int shared_value;\n")
    compare(any_toolchain, *flags.split(), "-DVALUE=1", "k.cu")


@pytest.mark.real_headers
def test_a_tile_kernel_through_its_edits(any_toolchain):
    project = any_toolchain
    if "--enable-tile" not in project.nvcc("--help").stdout or not (project.toolchain.bin / "tileiras").exists():
        pytest.skip("this toolkit has no tile kernels; name one that does in TEST_TOOLKITS")
    for value in range(3):
        tile = f"__tile_global__ void add(float* x) {{ cuda::tiles::store(x, cuda::tiles::load(x) + {value}.5f); }}"
        project.write("k.cu", f"#include <cuda_tile.h>\n{tile}\n{KERNEL}")
        report = compare(project, "-c", "-std=c++20", "--enable-tile", "-arch=sm_100", "k.cu")
        assert any(stage["kind"] == "tileiras" and stage["status"] == "ran" for stage in report["stages"])


@pytest.mark.real_headers
@pytest.mark.tier("differential")
def test_a_kernel_whose_ptx_changes_if_cicc_is_asked_for_its_ir(project):
    compare(project, "-c", "-arch=sm_90", str(ROOT / "kernels/conv_im2col.cu"))


@pytest.mark.real_headers
@pytest.mark.tier("differential")
def test_first_function_that_only_the_host_sees(any_toolchain):
    any_toolchain.write("k.cu", HOST_ONLY_FIRST)
    compare(any_toolchain, *TWO_ARCHITECTURES.split(), "-dc", "-DVALUE=1", "k.cu")


@pytest.mark.real_headers
@pytest.mark.tier("differential")
def test_host_and_device_agree_on_an_unnamed_kernel_after_evictions(any_toolchain):
    project = any_toolchain
    project.write("k.cu", UNNAMED)
    arguments = ["-dc", "-DVALUE=1", "-arch=sm_80", "--no-compress", "k.cu"]
    for evicted in ("", "cudafe", "cicc"):
        if evicted:
            project.evict("call", "source", evicted)
        project.launch(*arguments)
        assert len(set(re.findall(rb"_GLOBAL__N__\w*?6hiddenEPi", project.read("k.o")))) == 1
    if not project.toolchain.has_seed:
        pytest.skip("they agree, but this nvcc takes no seed, so its bytes cannot be compared")
    compare(project, *arguments)


def test_two_objects_of_one_source_link_together(any_toolchain):
    project = any_toolchain
    project.write("k.cu", UNNAMED)
    for name, value in (("a", 1), ("b", 2), ("c", 2)):
        project.launch("-dc", "-Xcompiler", "-fPIC", f"-DVALUE={value}", "k.cu", "-o", f"{name}.o")
    project.launch("-shared", "-Xcompiler", "-fPIC", "a.o", "b.o", "c.o", "-o", "all.so")


@pytest.mark.parametrize("mode", ["-c", "-dc"])
def test_objects_with_no_external_symbol_link_together(any_toolchain, mode):
    """nvcc makes the members of an unnamed namespace global, under the module id."""
    project = any_toolchain
    project.env["CUDAC_CACHE_BASE_DIR"] = str(project.dir)
    for place, value, kept_as in (("a", 1, "1.o"), ("a", 2, "2.o"), ("b", 2, "3.o")):
        project.write(f"{place}/k.cu", f"#define VALUE {value}\nnamespace {{ int member = 1; }}\n{UNNAMED}")
        project.launch(mode, "-Xcompiler", "-fPIC", "k.cu", cwd=place)
        (project.dir / place / "k.o").rename(project.dir / kept_as)
    project.launch("-shared", "-Xcompiler", "-fPIC", "1.o", "2.o", "3.o", "-o", "all.so")
    project.evict("call")
    assert project.launch(mode, "-Xcompiler", "-fPIC", "k.cu", cwd="b").result == "hit"
    assert project.read("b/k.o") == project.read("3.o")


@pytest.mark.parametrize("gap", ["\n" * 20, '__attribute__((visibility("hidden")))', "[[deprecated]]"])
def test_every_spelling_of_an_unnamed_namespace_keeps_objects_apart(project, gap):
    project.write("k.cu", f"namespace {gap} {{ int member = 1; }}")
    for name in ("a.o", "b.o"):
        project.launch("-c", "k.cu", "-o", name)
    project.run("ld", "-r", "a.o", "b.o")


@pytest.mark.parametrize(
    "mode, source",
    [("-dc", KERNEL), ("-c", "template <class T> __global__ void k(T*) {}\ntemplate __global__ void k(int*);")],
)
def test_another_output_name_costs_nothing_where_no_random_id_is_exported(any_toolchain, mode, source):
    any_toolchain.write("k.cu", source)
    assert [any_toolchain.launch(mode, "k.cu", "-o", name).result for name in ("a.o", "b.o")] == ["miss", "hit"]


def test_two_builds_are_identical_whatever_their_jobs_and_temporary_directory(project):
    project.write("k.cu", UNNAMED)
    for flags in ("-O2", "-g -rdc=true"):
        first = project.build("k.cu", "-DVALUE=1", "--flags", flags, "--no-cache", "-j1")
        second = project.build("k.cu", "-DVALUE=1", "--flags", flags, "-j4", env={"TMPDIR": str(project.top)})
        assert first["outputs"] == second["outputs"]


@pytest.mark.real_headers
@pytest.mark.tier("differential")
def test_the_reported_command_makes_the_same_library(project):
    project.write("k.cu", KERNEL)
    report = project.build("k.cu", "--libs", "cublas")
    ours = project.read("k.so")
    project.nvcc_with_our_names(*report["command"][1:])
    assert project.read("k.so") == ours
