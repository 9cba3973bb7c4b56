"""One cache, and several users."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from project import CUDAC, Project

GROUP, FIRST, SECOND = 54320, 54321, 54322


@pytest.fixture
def shared():
    if os.geteuid() != 0:
        pytest.skip("changing users needs root")
    with tempfile.TemporaryDirectory(dir="/tmp") as top:
        project = Project(Path(top))
        for folder in (project.top, project.dir, project.tmp):
            folder.chmod(0o1777 if folder == project.tmp else 0o777)
        project.write("k.c", "int x;")
        program = shutil.copy(CUDAC, top)

        def build_as(user):
            become = ["setpriv", f"--reuid={user}", f"--regid={GROUP}", "--clear-groups"]
            return project.run(*become, program, "nvcc", "-c", "k.c", env={"CUDAC_EXPLAIN": "1"}).stderr

        project.build_as = build_as
        yield project
    for user in (FIRST, SECOND):
        shutil.rmtree(f"/tmp/cudac-user-{user}", ignore_errors=True)


@pytest.mark.xdist_group("users")
def test_a_group_writable_cache_serves_the_group_and_a_private_one_says_so(shared):
    shared.cache.mkdir()
    os.chown(shared.cache, 0, GROUP)
    shared.cache.chmod(0o2775)
    shared.build_as(FIRST)
    assert "cache hit" in shared.build_as(SECOND) and shared.stats()["hits"] == 1
    (shared.cache / "v1").chmod(0o700)
    assert "is another user's" in shared.build_as(SECOND)


@pytest.mark.xdist_group("users")
def test_what_root_stores_in_a_users_home_is_the_users(shared):
    home = shared.top / "home"
    os.chown(home, FIRST, GROUP)
    shared.env["CUDAC_CACHE_DIR"] = str(home / ".cache/cudac")
    shared.cudac("nvcc", "-c", "k.c")
    assert {path.stat().st_uid for path in home.rglob("*")} == {FIRST}
    assert (home / ".cache/cudac").stat().st_mode & 0o77 == 0
    assert "cache hit" in shared.build_as(FIRST)
