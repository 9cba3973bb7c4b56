"""Each hint, by provoking the real failure, and `cudac doctor`."""

import json

import pytest
from project import KERNEL, need

EXTERN = "extern __device__ int helper();\n__global__ void k(int* x) { *x = helper(); }\n"
FAILURES = {
    "header": ("k.cu", '#include "gone.h"', [], "-I"),
    "library": ("k.c", "int x;", ["--libs", "gone"], "-L"),
    "main": ("k.c", "int x;", ["--kind", "executable"], "main function"),
    "cublas": (
        "k.c",
        "int cublasCreate_v2(void*);\nint main(void) { return cublasCreate_v2(0); }",
        ["--kind", "executable"],
        "--libs cublas",
    ),
    "rdc": ("k.cu", EXTERN, [], "-rdc=true"),
    "device symbol": ("k.cu", EXTERN, ["--flags", "-rdc=true"], "defines this device symbol"),
    "child launch": ("k.cu", "__global__ void a() {}\n__global__ void b() { a<<<1, 1>>>(); }", [], "-rdc=true"),
    "device link": (
        "k.cu",
        KERNEL + "int main() {}",
        ["--kind", "executable", "--flags", "-rdc=true --no-device-link"],
        "device link is missing",
    ),
    "lambda": ("k.cu", "void f() { auto g = [] __device__() {}; }", [], "--extended-lambda"),
    "constexpr": (
        "k.cu",
        "constexpr int c(int x) { return x; }\n__global__ void k(int* x) { *x = c(*x); }",
        [],
        "--expt-relaxed-constexpr",
    ),
    "newer architecture": (
        "k.cu",
        '__global__ void k() { asm("cp.async.wait_all;"); }',
        ["--arch", "75"],
        "--arch sm_80 or higher",
    ),
    "specific architecture": (
        "k.cu",
        '__global__ void k() { asm("wgmma.fence.sync.aligned;"); }',
        ["--arch", "90"],
        "suffix `a`",
    ),
    "no compiler": ("k.cu", "", ["--flags", "-ccbin /nowhere/g++"], "nvcc.compiler_bindir"),
}


@pytest.mark.parametrize("failure", FAILURES)
def test_hint(project, failure):
    name, source, arguments, hint = FAILURES[failure]
    project.write(name, source)
    report = project.build(name, *arguments, code=1)
    assert hint in report.hints and "hint: " in report.stderr


def test_hint_for_an_object_without_pic(project):
    project.write("k.c", "int x;\nint* f(void) { return &x; }")
    project.build("k.c", "--kind", "object", "--flags=-fno-pic")
    assert "-fPIC" in project.build("k.o", code=1).hints


def test_hint_for_a_compiler_that_the_toolkit_refuses(project):
    future = project.script(
        "future-g++", 'case "$*" in *-dumpversion*) echo 99.1.0; exit;; esac\nexec g++ -U__GNUC__ -D__GNUC__=99 "$@"'
    )
    project.script("bin/g++-11", 'exec g++ "$@"')
    project.write("k.cu", KERNEL)
    env = {"PATH": f"{project.dir}/bin:{project.env['PATH']}"}
    hints = project.build("k.cu", "--flags", f"-ccbin {future}", env=env, code=1).hints
    assert "is 99.1.0" in hints and "up to version" in hints and "would do" in hints
    checks = doctor(project, "--set", f"nvcc.compiler_bindir={future}", code=1)
    assert checks["host compiler"]["status"] == "failed" and "nvcc.compiler_bindir" in checks["host compiler"]["advice"]


def test_hint_for_a_clang_that_the_toolkit_refuses(project):
    future = project.script("future-clang++", f'exec {need("clang++")} -w -U__clang_major__ -D__clang_major__=99 "$@"')
    project.write("k.cu", KERNEL)
    assert "accepts clang++ up to version" in project.build("k.cu", "--flags", f"-ccbin {future}", code=1).hints


def test_a_library_that_would_not_load_is_warned_of(project):
    project.write(
        "k.c",
        "int cublasCreate_v2(void*), cufftDestroy(int), cudnnCreate(void*);\nint f(void) { return cublasCreate_v2(0) + cufftDestroy(0) + cudnnCreate(0); }",
    )
    for _ in ("miss", "hit"):
        assert sorted(project.build("k.c").hints.split()[-1].split(",")) == ["cublas", "cudnn", "cufft"]
    assert "cublas" not in project.build("k.c", "--libs", "cublas").hints


def test_code_that_cannot_run_on_the_gpu_is_warned_of(project):
    project.write("k.cu", KERNEL)
    for capability, warned in ((80, True), (86, False), (90, False)):
        report = project.build("k.cu", "--kind", "fatbin", "--arch", "86", env=project.fake_gpus(capability))
        assert ("cannot run on this machine's" in report.stderr) == warned


def test_a_hundred_megabytes_of_output_arrive_whole(project):
    noisy = project.script(
        "noisy-g++",
        """case "$*" in *k.cpp*) yes "k.cpp:1:1: warning: $(printf '\\377') many words, over and over" | head -n 2000000 >&2; echo last >&2;; esac\nexec g++ "$@" """,
    )
    project.write("k.cpp", "int x;")
    stderr = project.build("k.cpp", "--kind", "object", "--show-noise", "--flags", f"-ccbin {noisy}").stderr
    assert stderr.count("many words") == 2_000_000 and "\nlast\n" in stderr


def doctor(project, *arguments, **options):
    return {
        check["name"]: check
        for check in json.loads(project.cudac("doctor", "--json", *arguments, **options).stdout)["checks"]
    }


@pytest.mark.real_headers
def test_a_machine_with_no_gpu_is_healthy(project):
    checks = doctor(project, env=project.fake_gpus())
    assert {name for name, check in checks.items() if check["status"] != "ok"} == {"gpu", "run"}


@pytest.mark.parametrize(
    "check, settings",
    [
        ("settings", "jobs=many"),
        ("toolkit", "cuda.root=/nowhere"),
        ("cache", "cuda.root=/nowhere,cache.dir=/proc/none"),
    ],
)
def test_a_failed_check_says_what_to_do(project, check, settings):
    result = doctor(project, "--set", settings, env={"CUDAC_CACHE_DIR": ""}, code=1)[check]
    assert result["status"] == "failed" and result["advice"]


@pytest.mark.real_headers
def test_a_driver_older_than_the_toolkit(project):
    assert "Update the driver" in doctor(project, env=project.fake_gpus(90, version=11080), code=1)["driver"]["advice"]
