"""A fault in the cache never fails a build or yields a wrong file, and the next build heals it."""

import json
import os
import random
import signal
import subprocess
import time

import pytest
from project import CUDAC, descendants, wait_until


@pytest.fixture
def small_disk(project):
    project.cache.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "none", project.cache], capture_output=True).returncode:
        pytest.skip("may not mount a file system")
    yield
    subprocess.run(["umount", project.cache], check=True)


def test_32_builds_at_once_compile_once(project, expected):
    builds = [project.start(CUDAC, "build", "k.cu", "--report", "-") for _ in range(32)]
    reports = [json.loads(build.communicate()[0]) for build in builds]
    assert sorted(report["cache"]["result"] for report in reports) == ["hit"] * 31 + ["miss"]
    assert all(report["outputs"] == expected for report in reports)


@pytest.mark.real_headers
def test_a_waiter_names_the_holder_and_goes_ahead_when_it_dies(project, expected):
    holder = project.start(CUDAC, "build", "k.cu")
    wait_until(lambda: "cudafe++" in descendants(holder.pid).values())
    holder.send_signal(signal.SIGSTOP)
    waiter = project.start(CUDAC, "build", "k.cu", "--set", "compile.wait=1,compile.timeout=0")
    assert f"waiting for process {holder.pid} on " in waiter.stderr.readline()
    assert "no longer waiting" in project.build("k.cu", "--set", "compile.timeout=1").stderr
    holder.kill()
    assert waiter.wait(60) == 0


def test_sigkill_at_random_moments(project, expected):
    generator, start = random.Random(1), time.monotonic()
    project.cudac("build", "k.cu", "--no-cache")
    whole_build = time.monotonic() - start
    for _ in range(8):
        build = project.start(CUDAC, "build", "k.cu", start_new_session=True)
        time.sleep(generator.uniform(0, whole_build))
        os.killpg(build.pid, signal.SIGKILL)
        build.wait()
        assert project.call("k.so") == 42
        if generator.random() < 0.5:
            assert project.build("k.cu")["outputs"] == expected
            project.cudac("cache", "clear")
    project.cudac("cache", "verify")
    assert project.build("k.cu")["outputs"] == expected


@pytest.mark.parametrize("pattern", ["*.f", "*.m", "*"])
def test_damaged_entries(project, expected, pattern):
    generator = random.Random(pattern)
    project.build("k.cu")
    for entry in project.cache.glob(f"v1/??/{pattern}"):
        data = bytearray(entry.read_bytes())
        at = generator.randrange(len(data))
        data[at] ^= 1 << generator.randrange(8)
        entry.write_bytes(data if generator.random() < 0.5 else data[:at])
    assert project.build("k.cu")["outputs"] == expected
    report = project.build("k.cu")
    assert (report.result, report["outputs"]) == ("hit", expected)


def test_verify_removes_what_is_damaged(project, expected):
    project.build("k.cu")
    project.entries()[0].write_bytes(b"junk")
    assert json.loads(project.cudac("cache", "verify", "--json", code=1).stdout)["damaged_entries"] == 1
    project.cudac("cache", "verify")


def test_a_full_disk(project, expected, small_disk):
    (project.cache / "filler").write_bytes(bytes(2_000_000))
    report = project.build("k.cu")
    assert report["outputs"] == expected and "No space left" in report["cache"]["reason"]
    (project.cache / "filler").unlink()
    assert [project.build("k.cu").result for _ in range(2)][1] == "hit"


def test_a_read_only_cache(project, expected, small_disk):
    project.build("k.cu")
    subprocess.run(["mount", "-o", "remount,ro", project.cache], check=True)
    assert project.build("k.cu").result == "hit"
    project.edit("k.cu", "42", "43")
    assert project.build("k.cu").result == "partial" and project.call("k.so") == 43


def test_a_cache_that_cannot_be_made(project, expected):
    assert project.build("k.cu", env={"CUDAC_CACHE_DIR": str(project.dir / "k.cu/cache")})["outputs"] == expected


def test_the_store_is_private_tagged_and_bounded(project):
    for number in range(6):
        project.write("k.c", f"char data[] = {{{','.join(map(str, random.Random(number).randbytes(30_000)))}}};")
        project.build("k.c", "--kind", "object", "--set", "cache.max_size=120K")
    assert 0 < project.stats()["bytes"] <= 120 * 1024
    assert project.build("k.c", "--kind", "object").result == "hit"
    assert (project.cache / "CACHEDIR.TAG").read_text().startswith("Signature: 8a477f597d28d172789f06886806bc55")
    assert not any(path.stat().st_mode & 0o077 for path in [project.cache, *project.cache.rglob("*")])


def test_clear_and_trim_delete_only_what_cudac_wrote(project):
    project.env["CUDAC_CACHE_DIR"] = str(project.dir)
    mine = [project.write(name, "mine") for name in ("notes.m", "v1/ab/notes.m", "v1/locks/key", "v1/thesis")]
    project.write("k.c", "int x;")
    for action in (["trim", "--set", "cache.max_size=1"], ["clear"]):
        project.build("k.c")
        project.cudac("cache", *action)
        assert project.stats()["entries"] == 0
    assert all(file.read_text() == "mine" for file in mine)
    assert not (project.dir / "CACHEDIR.TAG").exists()
    assert project.cudac("cache", "dir").stdout == f"{project.dir}\n"
