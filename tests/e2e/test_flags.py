"""Flags and paths arrive as the text that was given, and the toolkit is found where it is."""

import json
import random
import re
import shlex
from pathlib import Path

import pytest
from project import KERNEL, ROOT

AWKWARD = [
    " ",
    ",",
    "$x",
    "$(touch run)",
    "`touch run`",
    "(",
    '"',
    "'",
    "\\",
    "&",
    ";",
    "*",
    "#",
    "é",
    "=",
    "-",
    "[a]",
    "~",
]
RECORDED = json.loads((ROOT / "tests/data/commands.json").read_text())


def awkward(generator):
    return "a" + "".join(generator.choices(AWKWARD, k=5)) + "z"


@pytest.mark.parametrize("seed", range(12))
def test_any_text_reaches_the_tools(project, seed):
    """Through the graph, and through the reported command, which nvcc gives to a shell."""
    define, host, include, run_path = (awkward(generator) for generator in [random.Random(seed)] * 4)
    project.write(f"{include}/found.h", "")
    project.write("k.c", '#include <found.h>\nconst char *a = "<" DEFINE ">", *b = "<" HOST ">";\n')
    host_flag = f"-DHOST={json.dumps(host, ensure_ascii=False)}"
    forwarded = re.sub(r'([\\,"])', r"\\\1", shlex.quote(host_flag))
    report = project.build(
        "k.c",
        "-D",
        f"DEFINE={json.dumps(define, ensure_ascii=False)}",
        "--flags",
        shlex.join(["-Xcompiler", forwarded]),
        "-I",
        include,
        "--rpath",
        run_path,
    )
    assert host_flag in report["flags"]["host"]
    for again in (False, True):
        if again:
            (project.dir / "k.so").unlink()
            project.run(*report["command"])
        for text in (f"<{define}>", f"<{host}>", f"\0{run_path}\0"):
            assert text.encode() in project.read("k.so")
    assert not (project.dir / "run").exists()


def test_any_path_may_hold_a_source_or_the_output(project):
    place = "d `touch run` $(touch run)"
    source = "k, \"$x\" 'é'.cu"
    project.write(f"{place}/{source}", KERNEL)
    for result in ("miss", "hit"):
        assert project.build(source, "-o", "$(touch run).so", "--flags", "-rdc=true", cwd=place).result == result
    assert project.call(f"{place}/$(touch run).so") == 42
    assert "would let a shell run" in project.cudac("build", source, "--flags=--keep", cwd=place, code=1).stderr
    assert not list(project.top.rglob("run"))


def test_a_define_is_the_same_in_every_pass(project):
    project.write("k.cu", 'static_assert(sizeof(TAG) == 5, "");\n' + KERNEL)
    project.build("k.cu", "-D", 'TAG="a, b"', "--kind", "object")


def test_the_standard_reaches_the_device(project):
    project.write(
        "k.cu",
        "template <class T> concept Small = sizeof(T) < 8;\ntemplate <Small T> __global__ void k(T) {}\nvoid f() { k<<<1, 1>>>(1); }",
    )
    assert project.build("k.cu", "--flags", "-ccbin=g++ -fPIC -std=c++20")["flags"]["host"] == ["-fPIC"]


def test_the_command_lines_architecture_wins_with_no_warning(project):
    project.write("k.cu", KERNEL)
    for option in (["--arch", "90"], ["--flags", "-arch sm_90"]):
        report = project.build(
            "k.cu", "--dry-run", *option, env={"THEANO_FLAGS": "nvcc.flags=-arch=sm_80 -DA,nvcc.fastmath=True"}
        )
        assert report["architectures"] == ["sm_90", "compute_90"] and not report["diagnostics"]
        assert {"-DA", "-use_fast_math"} <= set(report["flags"]["nvcc"])


@pytest.mark.parametrize(
    "case",
    [
        case
        for case in RECORDED["cases"]
        if case["wrong_on_current_nvcc"]
        and case["preargs"]
        and case["platform"] == "linux"
        and case["name"] not in ("old_arch", "bindir_and_ccbin")
    ],
    ids=lambda case: case["name"],
)
def test_flags_that_theano_got_wrong_now_work(project, case):
    project.write("k.cpp", "int sym;")
    assert project.build("k.cpp", "--flags", shlex.join(case["preargs"]))["status"] == "ok"


def test_a_users_shared_library_loads_with_no_search_path(project):
    project.write("dep.c", "int dep(void) { return 42; }")
    project.write("k.c", "int dep(void);\nint answer(void) { return dep(); }")
    (project.dir / "my lib").mkdir()
    project.build("dep.c", "-o", "my lib/libdep.so")
    for library in (["-L", "my lib", "--libs", "dep"], ["my lib/libdep.so"]):
        project.build("k.c", *library)
        assert "not found" not in project.run("ldd", project.dir / "k.so", cwd="..").stdout


def test_the_driver_library_is_linked_against_the_stub(project):
    project.write("k.c", "int cuInit(unsigned);\nint f(void) { return cuInit(0); }")
    report = project.build("k.c", "--libs", "cuda", code=None)
    if report["exit_code"]:
        assert "no stub" in report.stderr
        pytest.skip("the toolkit has no stub of libcuda, and cudac says so")
    assert "stubs" not in project.run("readelf", "-d", "k.so").stdout


def wheel_layout(project):
    """The toolkit as Python wheels lay it out: lib and no lib64, and only versioned names of shared libraries."""
    real, root = project.toolchain.bin.parent, project.top / "cu13"
    target = next(real.glob("targets/*-linux"), real)
    (root / "lib").mkdir(parents=True)
    (root / "bin").mkdir()
    for name in ("include", "nvvm"):
        (root / name).symlink_to(target / name if (target / name).exists() else real / name)
    for file in [*(target / "lib").glob("lib*.a"), *(target / "lib").glob("libcublas*.so.*")]:
        (root / "lib" / file.name).symlink_to(file)
    for file in (real / "bin").iterdir():
        if file.name != "nvcc":
            (root / "bin" / file.name).symlink_to(file)
    project.run("cp", real / "bin/nvcc", root / "bin")
    profile = (root / "bin/nvcc.profile").read_text().splitlines(keepends=True)
    (root / "bin/nvcc.profile").unlink()
    (root / "bin/nvcc.profile").write_text(
        "".join("TOP = $(_HERE_)/..\n" if line.startswith("TOP") else line for line in profile)
    )
    return root


@pytest.mark.real_headers
def test_a_toolkit_named_by_a_variable_beats_path_and_may_lack_lib64(project):
    root = wheel_layout(project)
    project.write("mod.cu", (ROOT / "examples/module/mod.cu").read_text())
    report = project.build("mod.cu", "--libs", "cublas", env={"CUDA_HOME": str(root)})
    assert report["toolkit"]["nvcc"] == str(root / "bin/nvcc")
    assert str(root / "lib/libcublas.so") in project.run("ldd", "mod.so").stdout
    setting = {"CUDA_HOME": str(root), "CUDA_ROOT": str(Path(project.toolchain.nvcc).parent.parent)}
    assert project.build("mod.cu", "--dry-run", env=setting)["toolkit"]["nvcc"] == project.toolchain.nvcc


@pytest.mark.real_headers
def test_the_toolkit_behind_a_wrapper_script_is_found(project):
    root = wheel_layout(project)
    wrapper = project.script("local/bin/nvcc", f'exec {root}/bin/nvcc -DWRAPPED "$@"')
    project.env["PATH"] = f"{Path(wrapper).parent}:{project.env['PATH']}"
    project.write("mod.cu", "#ifndef WRAPPED\n#error\n#endif\n" + (ROOT / "examples/module/mod.cu").read_text())
    arguments = ("mod.cu", "--libs", "cublas", "--compile-commands", "db.json")
    assert project.build(*arguments)["toolkit"]["nvcc"] == wrapper
    assert str(root / "lib/libcublas.so") in project.run("ldd", "mod.so").stdout
    assert f"--cuda-path={root}" in json.loads(project.read("db.json"))[0]["arguments"]
    assert project.build(*arguments).result == "hit"

    moved = root.rename(project.top / "moved")
    project.edit("local/bin/nvcc", str(root), str(moved))
    project.build(*arguments)
    assert str(moved / "lib/libcublas.so") in project.run("ldd", "mod.so").stdout
