"""Real make, CMake and Meson over examples/project, and how cudac shares the machine with them."""

import json
import os
import shutil
import signal
import subprocess

import pytest
from project import CUDAC, KERNEL, ROOT, descendants, need, wait_until

CMAKE = ["cmake", "-B", "out", "-DCMAKE_CUDA_COMPILER_LAUNCHER=cudac", "-G"]
SYSTEMS = {
    "make": (["true"], ["make", "-j2", "NVCC=cudac nvcc"], ["sh", "-c", "rm *.o scale"], "./scale"),
    "cmake-make": (
        [*CMAKE, "Unix Makefiles"],
        ["make", "-C", "out", "-j2"],
        ["make", "-C", "out", "clean"],
        "out/scale",
    ),
    "cmake-ninja": ([*CMAKE, "Ninja"], ["ninja", "-C", "out"], ["ninja", "-C", "out", "-t", "clean"], "out/scale"),
    "meson": (
        ["meson", "setup", "out", "--buildtype=release", "--native-file=cudac-native.ini"],
        ["ninja", "-C", "out"],
        ["ninja", "-C", "out", "-t", "clean"],
        "out/scale",
    ),
}
FOUR_ARCHITECTURES = " ".join(f"-gencode arch=compute_{n},code=sm_{n}" for n in (80, 86, 89, 90))


def reports_in(directory):
    return [json.loads(file.read_text()) for file in directory.glob("*.json")]


def most_at_once(reports):
    spans = [
        (report["started_at_ms"] + stage["start_ms"], stage["duration_ms"])
        for report in reports
        for stage in report["stages"]
        if stage["duration_ms"] > 20
    ]
    return max(sum(start <= moment + 5 < start + length - 5 for start, length in spans) for moment, _ in spans)


@pytest.mark.parametrize(
    "system", [pytest.param(name, marks=[pytest.mark.real_headers] * (name == "meson")) for name in SYSTEMS]
)
def test_clean_build_no_op_header_edit_and_rebuild(project, system):
    configure, build, clean, program = SYSTEMS[system]
    need(configure[0])
    shutil.copytree(ROOT / "examples/project", project.dir, dirs_exist_ok=True)
    project.run(*configure)

    def compiles(step):
        project.run(*build, env={"CUDAC_REPORT_DIR": str(project.top / step)})
        reports = reports_in(project.top / step)
        assert not any(report["fallback"] for report in reports)
        return [report["cache"]["result"] for report in reports if "-c" in report["command"]]

    assert compiles("clean") == ["miss", "miss"]
    assert compiles("no-op") == []
    project.edit("scale.h", "= 2", "= 3")
    assert len(compiles("edit")) == 2
    project.run(*clean)
    assert compiles("again") == ["hit", "hit"]
    assert project.run(program).stdout == "factor 3\n"


def write_makefile(project, plus):
    for name in "ab":
        project.write(f"{name}.cu", KERNEL)
    project.write("Makefile", f"all: a.o b.o\n%.o: %.cu\n\t{plus}cudac nvcc {FOUR_ARCHITECTURES} -c $<\n")
    return {"CUDAC_REPORT_DIR": str(project.top / "reports")}


@pytest.mark.parametrize("style", ["pipe", "fifo"])
def test_makes_jobserver_bounds_all_stages(project, style):
    make = os.environ.get("TEST_NEW_MAKE", "make") if style == "fifo" else "make"
    has_styles = "--jobserver-style" in project.run(make, "--help").stdout
    if style == "fifo" and not has_styles:
        pytest.skip("the fifo style needs GNU make 4.4; name one in TEST_NEW_MAKE")
    env = {**write_makefile(project, "+" if style == "pipe" else ""), "CUDAC_JOBS": "16"}
    assert project.run(make, "-j4", *[f"--jobserver-style={style}"] * has_styles, env=env).stderr == ""
    assert most_at_once(reports_in(project.top / "reports")) == 4


def test_without_a_jobserver_processes_share_the_cores(project):
    project.run("make", "-j4", env={**write_makefile(project, ""), "CUDAC_JOBS": "3"})
    # Each process may always run one stage, and may have started it after the other had filled the cores.
    assert most_at_once(reports_in(project.top / "reports")) <= max(3, len(os.sched_getaffinity(0))) + 1


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.real_headers
def test_a_killed_process_returns_its_tokens(project, how):
    project.write("k.cu", KERNEL)
    read_end, write_end = os.pipe()
    os.write(write_end, b"+++")
    env = {"MAKEFLAGS": f"-j4 --jobserver-auth={read_end},{write_end}", "CUDAC_JOBS": "8"}
    build = project.start(
        CUDAC, "nvcc", *FOUR_ARCHITECTURES.split(), "-c", "k.cu", env=env, pass_fds=(read_end, write_end)
    )
    wait_until(lambda: list(descendants(build.pid).values()).count("cicc") >= 2)
    build.send_signal(how)
    build.wait()
    os.set_blocking(read_end, False)
    returned = bytearray()

    def all_are_back():
        try:
            returned.extend(os.read(read_end, 8))
        except BlockingIOError:
            pass
        return returned == b"+++"

    wait_until(all_are_back, 5)


@pytest.mark.parametrize("variable, flags", [("CARGO_MAKEFLAGS", []), ("MAKEFLAGS", ["--jobserver"])])
def test_cargos_jobserver_nvccs_own_option_and_a_fifo_with_a_space(project, variable, flags):
    project.write("k.cu", KERNEL)
    os.mkfifo(fifo := project.dir / "job server")
    env = {variable: "-j --jobserver-auth=fifo:" + str(fifo).replace(" ", "\\ "), "CUDAC_JOBS": "8"}
    with open(fifo, "r+b", buffering=0):
        assert most_at_once([project.launch("-ptx", "k.cu", "--threads=0", *flags, env=env)]) == 1


def build_with_private_proc_file(project, name, flags):
    """A private mount shows cudac the project's file in the place of the kernel's."""
    project.write("k.cu", KERNEL)
    if subprocess.run(["unshare", "-m", "true"], capture_output=True).returncode:
        pytest.skip("may not make a mount namespace")
    script = f"mount --bind {name} /proc/{name} && exec cudac build k.cu {flags} -j8 --report -"
    return json.loads(project.run("unshare", "-m", "sh", "-c", script, code=None).stdout)


def test_extra_stages_wait_for_memory(project):
    project.write("meminfo", "MemAvailable: 70000 kB\n")
    assert most_at_once([build_with_private_proc_file(project, "meminfo", "--arch 80,90")]) == 1


@pytest.mark.parametrize("kills, status", [(1, "ok"), (0, "failed")])
def test_a_stage_is_run_again_only_if_it_was_killed_for_memory(project, kills, status):
    project.write("vmstat", "oom_kill 0\n")
    die = f"mkdir died 2>/dev/null && echo oom_kill {kills} > vmstat && kill -9 $$"
    compiler = project.script("bin/g++", f'case "$*" in *cudafe1.cpp*) {die} ;; esac\nexec /usr/bin/g++ "$@"')
    report = build_with_private_proc_file(project, "vmstat", f"--flags -ccbin={compiler}")
    assert (project.dir / "died").exists() and report["status"] == status
