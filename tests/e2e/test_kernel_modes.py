"""kernels.only and kernels.split."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from project import CUDAC, need

SOURCE = """template <int N> __global__ void scale(float* x) { x[threadIdx.x] *= N + 2; }
extern "C" __global__ void fill(float* x) { x[threadIdx.x] = 1.0f; }
int main(int argc, char**) {
    if (argc == 2) scale<1><<<1, 1>>>(nullptr);
    if (argc == 3) scale<2><<<1, 1>>>(nullptr);
    if (argc == 4) fill<<<1, 1>>>(nullptr);
}
"""
OBJECT = ("k.cu", "--kind", "object", "--arch", "90")
NO_GPU = 77


@pytest.fixture
def source(project):
    project.write("k.cu", SOURCE)
    project.env["CUDAC_JOBS"] = "3"
    return project


def left_out(kernels):
    return {kernel["name"].partition("(")[0] for kernel in kernels if kernel.get("left_out")}


def parts(report, status="ran"):
    return [stage["status"] for stage in report["stages"] if stage["kind"] == "cicc"][1:].count(status)


def test_a_partial_program_says_so_and_a_left_out_kernel_ends_it(source):
    report = source.build("k.cu", "--kind", "executable", "--only-kernels", "scale<2>", "--set", "verify=1")
    assert (report["modes"], report["verified"]) == (["only_kernels"], "same")
    assert "left out 2 of the 3 kernels of k.cu" in report.stderr and "1 of 1 kernels have nvcc's" in report.stderr
    inspected = json.loads(source.cudac("inspect", "k", "--json").stdout)
    assert left_out(report["kernels"]) == left_out(inspected) == {"void scale<1>", "fill"}
    assert source.cudac("inspect", "k").stdout.count("left out") == 2
    (line,) = source.run("./k", "a", "b").stderr.splitlines()
    assert "kernels.only" in line
    assert "scale<1>(float*) was launched" in source.run("./k", "a", code=1).stderr
    assert "--only-kernels fill" in source.run("./k", "a", "b", "c", code=1).stderr
    assert "scale<1>" in source.cudac("exec", "--", "sh", "-c", "./k a 2>/dev/null || true", code=1).stderr


def test_no_result_of_a_mode_answers_a_full_build(source):
    source.nvcc_with_our_names("-c", "k.cu", "-arch=sm_90")
    whole = source.read("k.o")
    for setting in ({"CUDAC_KERNELS_ONLY": "fill"}, {"CUDAC_KERNELS_ONLY": "scale"}, {"CUDAC_KERNELS_SPLIT": "1"}):
        assert source.launch("-c", "k.cu", "-arch=sm_90", env=setting).result != "hit"
        assert source.read("k.o") != whole
        again = source.launch("-c", "k.cu", "-arch=sm_90", env=setting)
        assert (
            again.result == "hit" and again["modes"] and ("left out" in again.stderr) == ("1" not in setting.values())
        )
        assert source.launch("-c", "k.cu", "-arch=sm_90")["modes"] == [] and source.read("k.o") == whole


def test_patterns_come_from_files_and_one_that_matches_nothing_is_reported(source):
    (source.dir / "used.txt").write_bytes("\ufeff# recorded\r\n_Z5scaleILi1EEvPf \r\n\r\n".encode())
    report = source.build(*OBJECT, "--only-kernels", "@used.txt;fi*l", "--only-kernels", "scael,")
    assert left_out(report["kernels"]) == {"void scale<2>"}
    assert "'scael,' matches none of the 3 kernels of this build. The nearest are: scale" in report.stderr
    source.write("used.txt", "scale")
    assert left_out(source.build(*OBJECT, "--only-kernels", "@used.txt;fi*l")["kernels"]) == set()
    assert "no such file" in source.cudac("build", "k.cu", "--only-kernels", "@missing", code=2).stderr


def test_a_checkout_cannot_leave_kernels_out(source):
    source.write("cudac.ini", "[kernels]\nonly = fill\n")
    report = source.build(*OBJECT)
    assert report["modes"] == [] and "kernels.only is ignored in a checkout" in report.stderr


@pytest.mark.parametrize("generator", ["Unix Makefiles", "Ninja"])
def test_a_build_never_takes_a_partial_object_for_up_to_date(source, generator):
    source.write("other.cu", "__global__ void other() {}")
    source.write(
        "CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\nproject(k CUDA)\nadd_executable(k k.cu other.cu)"
    )
    skip_checks = ["-DCMAKE_CUDA_COMPILER_WORKS=1", "-DCMAKE_CUDA_ARCHITECTURES=90"]
    source.run("cmake", "-B", "out", "-G", generator, f"-DCMAKE_CUDA_COMPILER_LAUNCHER={CUDAC}", *skip_checks)
    source.write("used.txt", "fill\nothre")
    said = source.cudac("exec", "--only-kernels", "@used.txt", "--", "cmake", "--build", "out").stderr
    assert "'othre' matches none of the 4 kernels" in said and "'fill'" not in said
    source.run("out/k", "a", code=1)
    source.run("cmake", "--build", "out")
    assert source.run("out/k", "a").stderr == ""
    assert "Building" not in source.run("cmake", "--build", "out").stdout


def test_ccache_and_pip_never_get_a_partial_object(source):
    source.env["CCACHE_DIR"] = str(source.top / "ccache")
    command = [need("ccache"), "nvcc", "-c", "k.cu"]
    source.cudac("exec", "--only-kernels", "fill", "--", *command)
    assert b"__cudac_left_out_" in source.read("k.o") and not list(source.top.glob("ccache/?/?/*"))
    pip = source.write("pip", "import subprocess, sys; subprocess.run(sys.argv[1:], check=True)")
    for through in (command, [sys.executable, pip, CUDAC, *command[1:]]):
        said = source.run(*through, env={"CUDAC_KERNELS_ONLY": "fill", "CCACHE_PREFIX": str(CUDAC)}).stderr
        assert "could give the result to a full build" in said and b"__cudac_left_out_" not in source.read("k.o")


def test_parts_have_nvccs_machine_code_and_are_reused_after_an_edit_elsewhere(source):
    report = source.build(*OBJECT, "--split-kernels", "--set", "verify=1")
    assert (report["modes"], report["verified"], parts(report)) == (["split_kernels"], "same", 3)
    assert "3 of 3 kernels have nvcc's" in report.stderr
    source.edit("k.cu", "1.0f", "2.0f")
    report = source.build(*OBJECT, "--split-kernels", "--set", "verify=1")
    assert (report["verified"], parts(report), parts(report, "cached")) == ("same", 1, 2)


def test_what_cannot_be_split_is_compiled_whole_and_explained(source):
    for flag, reason in (("-G", "debug data"), ("-rdc=true", "relocatable"), ("-std=c++11", "C++14")):
        report = source.build(*OBJECT, flag, "--split-kernels", "--explain")
        assert report["modes"] == [] and reason in report.stderr
    source.edit("k.cu", "x[threadIdx.x] = 1.0f", "*(void**)x = (void*)scale<7>")
    assert source.build(*OBJECT, "--split-kernels", whole=True)["modes"] == []


@pytest.mark.parametrize("flag", ["-G", "-rdc=true", "-std=c++14", "-lineinfo"])
def test_kernels_are_left_out_under_other_flags(source, flag):
    strict = ["-Werror=all-warnings", "-Xcompiler=-Wall,-Wextra,-Werror"]
    report = source.build(*OBJECT, flag, *strict, "--only-kernels", "scale", "--split-kernels")
    assert left_out(report["kernels"]) == {"fill"}


@pytest.mark.parametrize("kind, architectures", [("ptx", "90"), ("cubin", "90"), ("object", "80,90")])
def test_every_kind_of_output_has_both_modes(source, kind, architectures):
    modes = ("--only-kernels", "scale", "--split-kernels")
    report = source.build("k.cu", "--kind", kind, "--arch", architectures, *modes, "-o", "out")
    assert report["modes"] == ["only_kernels", *["split_kernels"] * (kind != "ptx")]
    assert b"__cudac_left_out_fill" in source.read("out") and b"__cudac_left_out__Z5scale" not in source.read("out")


def test_parts_go_through_the_launcher(source):
    source.env.update(CUDAC_REMOTE_LAUNCHER="env", CUDAC_REMOTE_MIN_STAGE_MS="0", CUDAC_JOBS="1")
    report = source.build(*OBJECT, "--split-kernels", "--set", "verify=1")
    assert report["verified"] == "same"
    assert [stage["where"] for stage in report["stages"] if stage["kind"] == "cicc"][1:] == ["remote"] * 3


def test_errors_are_nvccs_and_a_warning_is_shown_once(source):
    source.edit("k.cu", "{ x[threadIdx.x] *=", "{\n#ifdef __CUDA_ARCH__\nint z; x[1] = z;\n#endif\n x[threadIdx.x] *=")
    source.env["CUDAC_KERNELS_SPLIT"] = "1"
    assert (
        source.launch("-c", "k.cu", "-arch=sm_90").stderr.count("(3): warning")
        == source.nvcc("-c", "k.cu").stderr.count("(3): warning")
        > 0
    )
    source.edit("k.cu", "int z;", "")
    assert source.launch("-c", "k.cu", whole=True, code=None).stderr == source.nvcc("-c", "k.cu", code=None).stderr


@pytest.mark.real_headers
def test_kernels_in_different_parts_share_their_state_and_a_recorded_subset_runs(project):
    shutil.copy(Path(__file__).with_name("shared_state.cu"), project.dir / "k.cu")
    report = project.build("k.cu", "--kind", "executable", "--split-kernels", "-j", "3", "-lineinfo")
    assert parts(report) == 3
    ran = project.run("./k", code=None)
    if ran.returncode == NO_GPU:
        pytest.skip("it was split and linked, but there is no GPU to run it on")
    assert ran.stdout == "".join(f"count {n} hello\n" for n in range(4)) + "4321 7 42 4 1\n"
    project.cudac("exec", "--record-kernels", "used.txt", "--", "./k")
    assert left_out(project.build("k.cu", "--kind", "executable", "--only-kernels", "@used.txt")["kernels"]) == {
        "unused"
    }
    assert project.run("./k").stdout == ran.stdout
    for way in ("chevrons", "api"):
        assert "unused" in project.run("./k", way, code=1).stderr
