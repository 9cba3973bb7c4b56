"""What releases 0.1.0 and 0.2.0 stored opens. tests/data/releases/README.md says how they made those files."""

import html
import json
import shutil

import pytest
from project import ROOT


@pytest.fixture(params=["0.1.0", "0.2.0"])
def stored(request, project):
    return shutil.copytree(ROOT / "tests/data/releases" / request.param, project.dir / "stored", symlinks=True)


def test_settings_have_the_same_values(project, stored):
    shutil.copy(ROOT / "tests/data/releases/cudac.ini", project.dir)
    result = project.cudac("config", "--json", env={"THEANORC": str(ROOT / "tests/data/sample.theanorc")})
    now, then = json.loads(result.stdout), json.loads((stored / "settings.json").read_text())
    assert len(then) >= 15 and {key: now[key]["value"] for key in then} == then


@pytest.mark.parametrize("name", ["built.json", "failed.json"])
def test_reports_open_in_every_view(project, stored, name):
    then = json.loads((stored / name).read_text())
    expected = then["kernels"][0]["name"] if name == "built.json" else then["diagnostics"][0]["message"].split('"')[1]
    project.checked((stored / name).read_text(), "", False)
    for view in ("text", "json", "markdown", "html", "sarif", "trace"):
        result = project.cudac("report", stored / name, "--format", view)
        assert result.stderr == ""
        if view in ("text", "json", "markdown", "html"):
            assert expected in html.unescape(result.stdout)


def test_a_module_is_linked_against_and_rebuilt(project, stored):
    place = ["--set", f"compiledir={stored}/modules"]
    project.write("user.c", "int old(void); int answer(void) { return old() + 1; }")
    project.build("user.c", "--libs", "old", *place)
    assert project.call("user.so") == 42
    project.write("old.c", "int old(void) { return 6; }")
    project.build("old.c", "--module", *place)
    assert project.call("user.so") == 7


def test_the_cache_is_read_whole_and_takes_new_entries(project, stored):
    project.env["CUDAC_CACHE_DIR"] = str(stored / "cache")
    before = sorted((stored / "cache").glob("v1/??/*"))
    listed = {entry["key"] for entry in json.loads(project.cudac("cache", "list", "--json").stdout)}
    assert listed >= {file.stem for file in before if file.suffix == ".m"} != set()
    assert project.stats()["misses"] == 1
    project.cudac("cache", "verify")
    assert sorted((stored / "cache").glob("v1/??/*")) == before
    project.write("new.c", "int answer(void) { return 42; }")
    assert [project.build("new.c").result for _ in range(2)] == ["miss", "hit"]
