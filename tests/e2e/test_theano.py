"""Settings, GPU selection, modules, extensions and the heuristic."""

import json
import os
import shutil
import sys

import pytest
from project import CUDAC, KERNEL, ROOT

RECORDED = json.loads((ROOT / "tests/data/commands.json").read_text())


def setting(project, key, *arguments, **options):
    return json.loads(project.cudac("config", key, "--json", *arguments, **options).stdout)[key]


def test_each_source_of_settings_beats_the_next(project):
    files = [
        project.write(name, f"[compile]\nwait = {value}")
        for name, value in (("cudac.ini", 4), ("../home/.config/cudac/cudac.ini", 5), ("../home/.theanorc", 6))
    ]
    project.write("deep/er/x", "")
    variables = {"CUDAC_COMPILE_WAIT": "2", "THEANO_FLAGS": "compile.wait=3"}
    assert setting(project, "compile.wait", "--set", "compile.wait=1", env=variables) == {"value": 1, "source": "--set"}
    for name, value in (("CUDAC_COMPILE_WAIT", 2), ("THEANO_FLAGS", 3)):
        assert setting(project, "compile.wait", env=variables) == {"value": value, "source": name}
        del variables[name]
    for value, file in enumerate(files, 4):
        assert setting(project, "compile.wait", cwd="deep/er") == {"value": value, "source": f"{file.resolve()}:2"}
        file.unlink()
    assert setting(project, "compile.wait")["source"] == "default"
    assert "did you mean jobs" in project.cudac("config", "jbos", code=2).stderr


def test_another_users_settings_file_is_ignored(project):
    if os.geteuid() != 0:
        pytest.skip("only root can give a file away")
    os.chown(project.write("cudac.ini", "[nvcc]\nfastmath = 1"), 12345, 12345)
    assert setting(project, "nvcc.fastmath")["value"] is False


def test_settings_shape_the_command(project):
    project.write("k.cpp", "int x;")
    project.write(
        "../home/.theanorc",
        "[global]\nfloatX = float32\nprofile = True\n[profiling]\nn_ops = 1\n[cublas]\nlib = m\n[pthreads]\ninc_dir = /i\nlib_dir = /l\nlib = pthread\n[cmodule]\nremove_gxx_opt = True\n[nvcc]\ncompiler_bindir = g++\n",
    )
    report = project.build("k.cpp", "--libs", "cublas")
    assert {"-lm", "-I/i", "-L/l", "-lpthread", "g++"} <= set(report["command"]) and "-O3" not in report["command"]
    assert "Slowest stages (1 of 2)" in report.stderr and not report["diagnostics"]


@pytest.mark.parametrize(
    "case",
    [case for case in RECORDED["compile_args_cases"] if case["name"] != "old_gpu"],
    ids=lambda case: case["name"],
)
def test_recorded_architecture_flags(project, case):
    gpu = project.fake_gpus(case["gpu"][0] * 10 + case["gpu"][1])
    settings = ",".join(f'{key}="{value}"' for key, value in case["config"].items())
    flags = project.build("k.cu", "--dry-run", "--set", settings, env=gpu)["flags"]["nvcc"]
    expected = (
        {"-arch=sm_80"}
        if case["name"] == "native_arch"
        else set(case["flags"][:-1] if case["wrong_on_current_nvcc"] else case["flags"])
    )
    assert set(flags) - {"-O3", "-m64", "--no-device-link"} == expected - {"-O3"}


@pytest.mark.parametrize(
    "settings, visible, architecture",
    [
        ("", None, "sm_80"),
        ("device=gpu1", None, "sm_86"),
        ("device=cuda2,init_gpu_device=gpu1", None, "sm_90"),
        ("init_gpu_device=gpu1", None, "sm_86"),
        ("device=gpu0", "2,0", "sm_90"),
    ],
)
def test_the_selected_gpu_chooses_the_architecture(project, settings, visible, architecture):
    env = {**project.fake_gpus(80, 86, 90), **({"CUDA_VISIBLE_DEVICES": visible} if visible else {})}
    report = project.build("k.cu", "--dry-run", "--set", settings, env=env)
    assert report["architectures"][0] == architecture and f"Model {architecture[3:]}" in report.stderr
    assert project.build("k.cu", "--dry-run", "--set", settings + ",print_active_device=False", env=env).stderr == ""


def test_a_missing_gpu(project):
    none = project.fake_gpus()
    assert (
        "no GPU is visible; using nvcc's default, with PTX"
        in project.build("k.cu", "--dry-run", env=none)["architecture_reason"]
    )
    assert "only 1 GPU" in project.build("k.cu", "--dry-run", "--set", "device=gpu3", env=project.fake_gpus(80)).stderr
    assert (
        "force_device"
        in project.build("k.cu", "--dry-run", "--set", "device=gpu,force_device=True", env=none, code=2).stderr
    )
    assert (
        "CUDA is turned off"
        in project.build("k.cu", "--dry-run", "--set", "device=cpu,force_device=True", code=2).stderr
    )
    assert "This toolkit supports" in project.build("k.cu", "--dry-run", env=project.fake_gpus(30), code=2).hints
    assert project.build("k.cu", "--dry-run", env=project.fake_gpus(990))["architectures"][0].startswith("compute_")


def test_only_the_first_build_starts_the_driver(project):
    project.write("k.cpp", "int x;")
    gpu = project.fake_gpus(90)
    assert [project.build("k.cpp", env=gpu).result for _ in range(2)] == ["miss", "hit"]
    assert (project.top / "driver.log").read_text().count("cuInit") == 1
    assert "libcuda" not in project.run("ldd", CUDAC).stdout


def test_unity_keeps_the_original_places(project):
    project.write("a/one.cu", "static __device__ int helper() { return 1; }\n")
    project.write("two.cu", "\n__global__ void k(int* x) { *x = helper() + wrong; }\n")
    (error, *_) = project.build("a/one.cu", "two.cu", "--unity", code=1)["diagnostics"]
    assert (error["file"], error["line"]) == (str(project.dir / "two.cu"), 2)
    project.edit("two.cu", "wrong", "1")
    assert [project.build("a/one.cu", "two.cu", "--unity").result for _ in range(2)][1] == "hit"


def test_a_source_from_standard_input(project):
    project.write("h.h", "#define VALUE 42")
    source = '#include "h.h"\n' + KERNEL.replace("42", "VALUE")
    assert [project.build("-", "--name", "m", input=source).result for _ in range(2)] == ["miss", "hit"]
    assert project.call("m.so") == 42


EXTENSION = """#include <Python.h>
extern "C" int answer(float*);
static PyObject* ask(PyObject*, PyObject*) { return PyLong_FromLong(answer(nullptr)); }
static PyMethodDef methods[] = {{"ask", ask, METH_NOARGS, ""}, {}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "b", "", -1, methods};
PyMODINIT_FUNC PyInit_b() { return PyModule_Create(&definition); }
"""


def test_python_calls_a_module_that_links_against_another(project):
    project.write("value.h", "#define VALUE 42")
    project.write("a.cu", '#include "value.h"\n' + KERNEL.replace("42", "VALUE"))
    project.write("b.cu", EXTENSION)
    racers = [project.start(CUDAC, "build", "a.cu", "--module", "--report", "-") for _ in range(8)]
    assert sorted(json.loads(racer.communicate()[0])["cache"]["result"] for racer in racers) == ["hit"] * 7 + ["miss"]
    project.build("b.cu", "--module", f"--python={sys.executable}", "--libs", "a")

    modules = {"PYTHONPATH": setting(project, "compiledir")["value"]}
    old = project.start(
        sys.executable, "-uc", "import b; print(b.ask()); input(); print(b.ask())", env=modules, stdin=-1
    )
    assert old.stdout.readline() == "42\n"
    project.edit("value.h", "42", "43")
    project.build("a.cu", "--module")
    assert old.communicate("\n")[0] == "42\n"
    assert project.run(sys.executable, "-c", "import b; print(b.ask())", env=modules).stdout == "43\n"


@pytest.mark.real_headers
def test_the_numpy_example(project):
    pytest.importorskip("numpy")
    shutil.copy(ROOT / "examples/python/squares.cu", project.dir)
    project.build(f"--python={sys.executable}", "squares.cu")
    assert project.run(sys.executable, "-c", "import squares; print(squares.square([]).dtype)").stdout == "float32\n"
    assert "cannot run" in project.build("squares.cu", "--python=nothing", code=2).stderr


HEURISTIC = ["--set", "nvcc.cudafe=heuristic"]


@pytest.mark.real_headers
def test_host_code_skips_the_cuda_stages_and_does_the_same(project):
    project.write("src/h.h", "inline const char* header() { return __FILE__; }")
    project.write(
        "src/k.cu",
        '#include <cstdio>\n#include "h.h"\nint main() { float* p; cudaMalloc(&p, 4);\nstd::printf("%g %zu %s %s %d", (double)abs(-1.5), sizeof(sqrt(2.0f)), __FILE__, header(), __LINE__); }',
    )
    assert "cicc" not in project.build("src/k.cu", "--kind", "executable", *HEURISTIC).kinds("ran")
    assert project.run("./k").stdout == project.cudac("run", "src/k.cu").stdout == "1.5 4 src/k.cu src/h.h 4"


@pytest.mark.parametrize(
    "header",
    [
        "__constant__ int c;",
        "#ifdef __CUDACC__\nint differs;\n#endif",
        "float r = rsqrtf(4.0f);",
        "#include <algorithm>\nusing namespace std;\nfloat m = min(1.0f, 2.0f);",
    ],
)
@pytest.mark.real_headers
def test_anything_that_needs_nvcc_gets_it(project, header):
    project.write("h.h", header)
    project.write("k.cu", '#include "h.h"')
    project.write("plain.cu", "int plain;")
    report = project.build("k.cu", "plain.cu", "--kind", "object", *HEURISTIC)
    assert "k.cu" in {stage["source"] for stage in report["stages"] if stage["kind"] == "cicc"}
    assert b"fatbin" in project.read("k.o")
