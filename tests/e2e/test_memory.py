"""Builds under a memory limit. tests/benchmark/memory.py times them."""

import subprocess
import sys

import pytest
import servers
from project import CUDAC, KERNEL, ROOT

sys.path.append(str(ROOT / "tests/benchmark"))
from memory import run_under_limit, write_project  # noqa: E402


@pytest.fixture
def limited(project):
    if subprocess.run(["unshare", "-m", "true"], capture_output=True).returncode:
        pytest.skip("may not make a mount namespace")
    project.peak = lambda limit, *command: run_under_limit(command, project.dir, limit, project.env)[1]
    return project


@pytest.mark.real_headers
@pytest.mark.tier("heavy")
def test_a_first_build_stays_within_a_limit_that_fits_one_stage_and_a_half(limited):
    write_project(limited.dir, 2, 14)
    limit = limited.peak(1 << 40, "nvcc", "-ptx", "k0.cu") * 3 // 2
    limited.env["CUDAC_LOG_FILE"] = "log"
    assert limited.peak(limit, "make", "-s", "-j16", f"NVCC={CUDAC} nvcc") <= limit
    assert b"there is not enough free memory" in limited.read("log")
    ours = limited.read("k0.o")
    limited.nvcc_with_our_names("-c", "k0.cu", "-arch=sm_90")
    assert ours == limited.read("k0.o")


def test_the_youngest_stage_gives_way_and_runs_again(limited):
    # It slows down near the limit. The engine's unit tests have a quick one, on a simulated clock.
    hungry = "import time\nheld = []\nfor n in range(30): held.append(b'x' * (10 << 20)); time.sleep(0.03 if n < 21 else 0.3)"
    compiler = limited.script("bin/gcc", f'case "$*" in *k?.c*) python3 -c "{hungry}";; esac\nexec gcc "$@"')
    for number in range(2):
        limited.write(f"k{number}.c", "int x;")
    limited.env.update(CUDAC_LOG_FILE="log", CUDAC_JOBS="2")
    both = f"{CUDAC} nvcc -ccbin {compiler} -c k0.c & {CUDAC} nvcc -ccbin {compiler} -c k1.c && wait $!"
    assert limited.peak(580 << 20, "sh", "-c", both) <= 580 << 20
    assert b"gave way for memory" in limited.read("log") and limited.read("k0.o") and limited.read("k1.o")


def test_one_stage_always_runs_even_one_that_calls_cudac(limited):
    limited.write("k.c", "int x;")
    limited.write("inner.c", "int y;")
    compiler = limited.script("bin/gcc", f'case "$*" in *k.c*) {CUDAC} nvcc -c inner.c;; esac\nexec gcc "$@"')
    limited.peak(1 << 20, "timeout", "60", CUDAC, "nvcc", "-ccbin", compiler, "-c", "k.c")
    assert limited.read("inner.o")


def test_a_long_wait_is_explained_once(limited):
    for name in "abc":
        limited.write(f"{name}.c", "int x;")
    compiler = limited.script(
        "bin/gcc",
        'case "$*" in *a.c*) touch started; until grep -q waiting said; do sleep 0.1; done;; esac\nexec gcc "$@"',
    )
    build = f"{CUDAC} nvcc -ccbin {compiler} -c"
    script = f": > said; {build} a.c & until [ -e started ]; do sleep 0.1; done; {build} b.c 2>> said & {build} c.c 2>> said; wait"
    # The limit is part of the ledger's name, and the ledger remembers its last notice.
    limited.peak((1 << 20) + hash(limited.top) % (1 << 20), "timeout", "60", "sh", "-c", script)
    (line,) = limited.read("said").decode().splitlines()
    assert line.startswith("cudac: waiting for memory: ") and "1 running, 2 waiting" in line


def test_peaks_travel_with_the_shared_cache(tmp_path, checkouts):
    with servers.folder(tmp_path / "server") as url:
        first, second = checkouts("first", url, "k.cu"), checkouts("second", url, "k.cu")
        peaks = {stage["kind"]: stage["peak_rss_kb"] for stage in first.build("k.cu", "-ptx")["stages"]}
        second.write("k.cu", KERNEL.replace("1.0f", "2.0f"))
        second.build("k.cu", "-ptx", "--set", "log.file=log")
    assert f"starts, and expects {peaks['cicc']} kB" in second.read("log").decode()
