"""Every shortcut has a name, a switch and a line in the report, and the log says what the core did."""

import re

from project import KERNEL, shortcuts_in_manual


def taken(report):
    return {name for stage in report["stages"] for name in stage["shortcuts"]}


def test_the_manual_lists_the_programs_shortcuts(project):
    project.write("k.c", "int x;")
    warning = project.build("k.c", "--dry-run", "--set", "shortcuts.off=none").stderr
    assert re.search("the names are all, (.*)", warning)[1].split(", ") == list(shortcuts_in_manual())


def test_a_shortcut_that_is_off_is_not_taken_and_changes_nothing(project, expected):
    project.env["CUDAC_JOBS"] = "8"
    usual = project.build("k.cu")
    some = project.build("k.cu", env={"CUDAC_SHORTCUTS_OFF": "split_host, early_cicc"})
    none = project.build("k.cu", "--set", "shortcuts.off=all")
    assert taken(usual) > {"split_host", "early_cicc"}
    assert taken(some) - {"early_stub"} == {"huge_pages", "blank_fatbin"} and taken(none) == set()
    assert usual["outputs"] == some["outputs"] == none["outputs"] == expected


def test_the_log_says_why_a_lookup_missed_and_why_a_stage_waited(project):
    project.write("k.cu", KERNEL)
    project.env.update(CUDAC_LOG_FILE="cudac.log", CUDAC_JOBS="1")
    project.launch("-c", "k.cu")
    project.edit("k.cu", "42", "43")
    assert project.launch("-c", "k.cu").stderr == ""
    log = project.read("cudac.log").decode()
    assert re.search(r"lookup of source k.cu, key \w+: miss: no result has this key", log)
    assert re.search(r"lookup of source k.cu, key \w+: miss: k.cu changed", log)
    assert re.search(r"preprocess k.cu.* waits: .*`jobs`", log)
    assert "log.file" in project.launch("-c", "k.cu", env={"CUDAC_LOG_FILE": "k.cu/log"}).stderr


def test_cicc_stops_trying_its_own_module_id_where_that_fails(project):
    # Only the host pass sees the first function. It comes to that late, so that cicc does start early.
    slow = "".join(f"inline int slow{n}(int v) {{ return v * {n}; }}\n" for n in range(20_000))
    project.env["CUDAC_JOBS"] = "8"
    misses = []
    for name in "abcdefgh":
        project.write(f"{name}.cu", f"#ifndef __CUDA_ARCH__\n{slow}int first() {{ return 1; }}\n#endif\n{KERNEL}")
        project.nvcc_with_our_names("-c", f"{name}.cu")
        expected = project.read(f"{name}.o")
        report = project.launch("-c", f"{name}.cu")
        assert project.read(f"{name}.o") == expected
        cicc = next(stage for stage in report["stages"] if stage["kind"] == "cicc")
        misses += [miss["reason"] for miss in cicc.get("missed_shortcuts", []) if miss["name"] == "early_cicc"]
        if len(misses) == 3:
            break
    assert [("wrong module id" in each, "other sources" in each) for each in misses] == [(1, 0), (1, 0), (0, 1)]
