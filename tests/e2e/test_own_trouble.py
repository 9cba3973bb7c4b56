"""If nvcc would have succeeded, so does cudac; and it neither holds up other builds nor leaves litter."""

import os
import signal
from pathlib import Path

import pytest
from project import CUDAC, KERNEL, descendants, is_sanitized, need, wait_until

BOTH_MODES = pytest.mark.parametrize("command", ["nvcc -shared -Xcompiler -fPIC -o k.so", "build"])


def in_own_mounts(project, script, **options):
    if project.run("unshare", "-m", "true", code=None).returncode:
        pytest.skip("may not make a mount namespace")
    return project.run("unshare", "-m", "sh", "-ec", script, **options)


def only_report(project):
    (file,) = (project.dir / "reports").iterdir()
    return project.checked(file.read_text(), "", whole=True)


@BOTH_MODES
def test_no_thread_can_be_made(project, command):
    if is_sanitized():
        pytest.skip("a sanitizer needs more address space than the limit")
    project.write("k.cpp", 'extern "C" int answer() { return 42; }')
    project.run(
        "bash", "-c", f"ulimit -s 4000000 -v 4000000; cudac {command} k.cpp", env={"CUDAC_REPORT_DIR": "reports"}
    )
    assert project.call("k.so") == 42 and "trouble" in only_report(project)["fallback"]
    assert project.stats()["passed_through"] == {"own trouble": 1}


@BOTH_MODES
def test_the_output_is_larger_than_tmpdir(project, command):
    project.write("big.cpp", "char table[24 << 20] = {1};")
    project.run("g++", "-c", "-fPIC", "big.cpp")
    in_own_mounts(
        project,
        f"mount -t tmpfs -o size=16m none $TMPDIR; cudac {command.replace('build', 'build -o k.so')} big.o",
        env={"CUDAC_REPORT_DIR": "reports"},
    )
    assert len(project.read("k.so")) > 24 << 20 and "full" in only_report(project)["fallback"]
    assert not list(project.dir.glob("cudac-*"))


def test_a_tool_that_exits_with_0_after_a_failed_write_poisons_nothing(project):
    """A limit on the size of files cuts fatbinary's output alone, and leaves the disk with room."""
    real = project.toolchain.bin / "fatbinary"
    project.script(
        "cutting", f'trap "" XFSZ\n[ -z "$CUDAC_TRACE_FILE" ] || ulimit -f 16\nexec {project.dir}/fatbinary "$@"'
    )
    project.write(
        "k.cu", "__device__ int table[] = {" + ",".join(str(n * n * n % 99991) for n in range(9000)) + "};\n" + KERNEL
    )
    project.write("fatbinary", "")
    swap = f"mount --bind {real} fatbinary; mount --bind cutting {real}"
    in_own_mounts(project, f"{swap}; cudac nvcc -g -c k.cu", env={"CUDAC_REPORT_DIR": "reports"})
    assert "fatbinary may have left a cut file" in only_report(project)["fallback"]
    assert "fatbinary" not in project.cudac("cache", "list").stdout


def test_run_with_a_tmp_that_is_noexec(project):
    project.write("k.c", "int main(void) { return 7; }")
    runtime = f"/tmp/cudac-user-{os.geteuid()}"
    in_own_mounts(
        project, f"mkdir -p -m 700 {runtime}; mount -t tmpfs -o noexec,mode=700 none {runtime}; cudac run k.c", code=7
    )


def test_a_link_to_standard_output(project):
    project.write("k.cpp", 'extern "C" int answer() { return 42; }')
    own_dev = "mkdir dev; mount -t tmpfs none dev; touch dev/null; mount --bind /dev/null dev/null; ln -s /proc/self/fd/1 dev/stdout; mount --rbind dev /dev"
    in_own_mounts(project, f"{own_dev}; cudac build k.cpp -o /dev/stdout | cat > k.so; test -L /dev/stdout")
    assert project.call("k.so") == 42


def test_a_suffixed_architecture_alone(project):
    project.write("k.cu", '__global__ void fence() { asm volatile("wgmma.fence.sync.aligned;"); }')
    assert set(project.build("k.cu", "--kind", "object", "--arch", "sm_90a")["architectures"]) == {
        "sm_90a",
        "compute_90a",
    }


def test_words_that_look_like_others(project):
    project.write("k.cu", KERNEL)
    arguments = [
        "-shared",
        "-ccbin",
        "c++",
        "-Xcompiler",
        "-fPIC",
        "-Xlinker",
        "-E,--default-symver",
        "k.cu",
        "-o",
        "libk.so",
    ]
    assert "assemble" in project.launch(*arguments).kinds("ran")
    assert "answer@@libk.so" in project.run("nm", "-D", "libk.so").stdout


@pytest.mark.parametrize("launchers", ["cudac", CUDAC, "ccache", "cudac ccache", "env"])
def test_launchers_in_a_row(project, launchers):
    need("ccache")
    project.write("k.cpp", "int x;")
    for _ in range(2):
        project.cudac(*launchers.split(), project.toolchain.nvcc, "-c", "k.cpp")
        (project.dir / "k.o").unlink()
    assert project.stats()["hits"] == (launchers != "env")


@pytest.mark.real_headers
def test_a_suspended_build_does_not_hold_up_its_twin(project):
    project.write("k.cu", KERNEL)
    holder = project.start(CUDAC, "nvcc", "-c", "k.cu")
    try:
        wait_until(lambda: "cudafe++" in descendants(holder.pid).values())
        holder.send_signal(signal.SIGSTOP)
        assert f"process {holder.pid} on " in project.launch("-c", "k.cu", env={"CUDAC_COMPILE_TIMEOUT": "9999"}).stderr
    finally:
        holder.send_signal(signal.SIGCONT)
    assert holder.wait(60) == 0


@pytest.mark.parametrize("command", [["cache", "trim"], ["nvcc", "-c", "other.c"]])
def test_only_the_scratch_directories_of_dead_builds_are_removed(project, command):
    project.write("other.c", "int x;")
    compiler = project.script("slow-gcc", 'case "$*" in *k.c*) exec sleep 60;; esac\nexec gcc "$@"')
    builds = {}
    for name in ("dead", "alive"):
        project.write(f"{name}/k.c", "int x;")
        build = project.start(CUDAC, "nvcc", "-c", "k.c", "-ccbin", compiler, cwd=name, start_new_session=True)
        sleeper = wait_until(
            lambda pid=build.pid: [child for child, program in descendants(pid).items() if program == "sleep"]
        )[0]
        builds[name] = build, Path(f"/proc/{sleeper}/fd/199").resolve()
    try:
        os.killpg(builds["dead"][0].pid, signal.SIGKILL)
        builds["dead"][0].wait()
        (project.tmp / "cudac-master").mkdir()
        for directory in project.tmp.iterdir():
            os.utime(directory, (1, 1))
        project.cudac(*command)
        assert not builds["dead"][1].exists()
        assert builds["alive"][1].exists() and (project.tmp / "cudac-master").exists()
    finally:
        os.killpg(builds["alive"][0].pid, signal.SIGKILL)
        builds["alive"][0].wait()
