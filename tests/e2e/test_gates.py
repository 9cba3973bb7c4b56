"""--max-registers and --fail-on-spill judge the figures that a kernel has when it runs."""

import re
import shutil

import pytest
from project import ROOT
from test_reports import HUNGRY

CALLER = "extern __device__ float big(float*);\n__global__ void k(float* x) { *x = CALL(x); }\n"
BIG = """__device__ float big(float* x) {
    float v[300], sum = 0;
#pragma unroll
    for (int i = 0; i < 300; i++) v[i] = ((volatile float*)x)[i];
#pragma unroll
    for (int i = 0; i < 300; i++) sum += v[i] * v[299 - i] * ((volatile float*)x)[i];
    return sum;
}
__device__ float (*pointer)(float*) = big;
"""
RDC = ["--flags", "-rdc=true -fPIC", "--arch", "90"]


@pytest.mark.parametrize("call", ["big", "pointer"])
def test_a_callee_in_another_file_counts(project, call):
    project.write("k.cu", "extern __device__ float (*pointer)(float*);\n" + CALLER.replace("CALL", call))
    project.write("big.cu", BIG)
    (kernel,) = project.build("k.cu", "big.cu", *RDC)["kernels"]
    assert kernel["source"] == "k.cu" and kernel["registers"] > 200 and kernel["spill_bytes"] > 0
    assert "registers" in project.build("k.cu", "big.cu", *RDC, "--max-registers", "32", code=1).stderr
    assert "spills" in project.build("k.cu", "big.cu", *RDC, "--fail-on-spill", code=1).stderr


def test_figures_that_are_not_known_yet_or_any_more_are_not_passed_in_silence(project):
    project.write("k.cu", CALLER.replace("CALL", "big"))
    project.write("big.cu", BIG)
    assert (
        "final only after the device link"
        in project.build("k.cu", "big.cu", *RDC, "--kind", "object", "--max-registers", "32").stderr
    )
    assert "registers" in project.build("k.o", "big.o", *RDC, "--max-registers", "32", code=1).stderr
    assert "may spill" in project.build("k.o", "big.o", *RDC, "--fail-on-spill", code=1).stderr


def test_make_tries_again_after_a_failed_gate(project):
    project.write("k.cu", "__global__ void k(float* x) { *x = 1; }")
    project.write("Makefile", "k.so: k.cu\n\tcudac build k.cu --max-registers $(MOST)\n")
    project.run("make", "MOST=255")
    (project.dir / "k.so").unlink()
    for _ in range(2):
        assert "--max-registers is 1" in project.run("make", "MOST=1", code=2).stderr


def test_gates_on_the_reports_of_a_make_build(project):
    project.write("k.cu", HUNGRY)
    project.write("Makefile", "k.o: k.cu\n\t$(NVCC) -c $< $(FLAGS)\n")

    def make(reports, flags=""):
        project.run("make", "-B", "NVCC=cudac nvcc", f"FLAGS={flags}", env={"CUDAC_REPORT_DIR": reports})

    def report(*arguments, code):
        return project.cudac("report", *arguments, code=code).stderr

    make("old")
    make("new", "-maxrregcount=24")
    report("old", "--max-registers", "255", "--fail-on-spill", code=0)
    assert re.search(r"hungry\(float\*\) for sm_\d+ uses", report("old", "--max-registers", "24", code=1))
    assert "spills" in report("new", "--fail-on-spill", code=1)
    report("--compare", "old", "old", "--fail-on-worse", code=0)
    report("--compare", "old", "new", code=0)
    assert "use more than before" in report("--compare", "old", "new", "--fail-on-worse", code=1)
    assert "needs --compare" in report("old", "--fail-on-worse", code=2)

    make("other", "-arch=sm_90")
    assert "nothing to compare" in report("--compare", "old", "other", "--fail-on-worse", code=1)

    make("new")
    report("new", "--fail-on-spill", code=0)
    assert project.cudac("report", "new").stdout.count("hungry") == 1, "only the last build of an output counts"
    project.write("new/cut.json", "{")
    assert "were skipped" in report("new", "--fail-on-spill", code=1)
    make("old", "--keep")
    assert "went to nvcc whole" in report("old", "--fail-on-spill", code=1)


def test_gates_on_the_reports_of_a_cmake_build(project):
    shutil.copytree(ROOT / "examples/project", project.dir, dirs_exist_ok=True)
    project.env["CUDAC_REPORT_DIR"] = str(project.dir / "reports")
    project.run("cmake", "-B", "build", "-DCMAKE_CUDA_COMPILER_LAUNCHER=cudac")
    project.run("cmake", "--build", "build")
    project.cudac("report", "reports", "--max-registers", "64", "--fail-on-spill")
    assert "--max-registers is 1" in project.cudac("report", "reports", "--max-registers", "1", code=1).stderr
