"""What every build leaves behind, with no setting: the history and the cache's statistics."""

import json
import re

from project import KERNEL

MAKEFILE = "app.so: a.o b.o\n\tcudac nvcc -shared $^ -o $@\n%.o: %.cu size.h\n\tcudac nvcc -Xcompiler=-fPIC $(FLAGS) -c $< -o $@\n"


def history_of(project):
    return project.top / "home/.local/state/cudac/history"


def last_build(project, **options):
    return json.loads(project.cudac("report", "--format", "json", **options).stdout)


def test_the_last_build_says_what_it_waited_for_and_why_it_ran(project):
    project.write("Makefile", MAKEFILE)
    project.write("size.h", "#define SIZE 1\n")
    project.write("a.cu", '#include "size.h"\nint size = SIZE;\n' + KERNEL)
    project.write("b.cu", "int b;")
    project.run("make")
    project.write("size.h", "#define SIZE 2\n")
    project.run("make")
    build = last_build(project)
    reasons = {each["file"]: each["reason"] for each in build["reasons"]}
    assert "size.h changed" in reasons["a.cu"] and "b.cu" not in reasons
    assert [each["call"] for each in build["critical_path_of_the_build"]] == ["a.cu", "b.o", "app.so"]

    project.run("make", "-B", "a.o", "FLAGS=-g")
    (missed,) = [each for each in last_build(project)["missed_shortcuts"] if "split_host" in each["shortcuts"]]
    assert missed["reason"].startswith("the flag -g") and missed["most_seconds_lost"] > 0
    assert "the command changed" in project.cudac("report").stdout
    project.write("elsewhere/file", "")
    assert "no recent build" in project.cudac("report", cwd="elsewhere", code=1).stderr
    assert "needs reports" in project.cudac("report", "--fail-on-spill", code=2).stderr

    stats = project.stats()
    assert stats["hit_rate"] == 1 / 7 and stats["saved_ms"] > 0 and sum(stats["reasons_for_misses"].values()) == 6
    assert re.search(
        r"size: [\d.]+ [KM]iB.*\nhit rate: 14.3%\ntime saved: [\d.]+ s", project.cudac("cache", "stats").stdout
    )


def test_it_holds_no_secret(project):
    project.write("k.cu", "#warning SECRET_TEXT\n" + KERNEL)
    project.cudac("nvcc", "-c", "k.cu", "-DTOKEN=SECRET_ONE")
    project.cudac("nvcc", "-c", "k.cu", "-D", "TOKEN=a SECRET_TWO; -SECRET_TOO")
    assert "TOKEN" in project.cudac("report").stdout
    project.cudac("nvcc", "-c", "k.cu", env={"NVCC_APPEND_FLAGS": "-DKEY=SECRET_THREE"})
    project.cudac("nvcc", "-c", "k.cu", "-Xcompiler=-fmade-up=SECRET_FOUR", code=1)
    project.cudac("g++", "-c", "-x", "c++", "/dev/null", "-fplugin-arg-x-key=SECRET_FIVE", code=None)
    project.cudac("nvcc", "-c", "k.cu", "-DPIN=48213")
    project.cudac("nvcc", "-c", "k.cu", "-DWORD=a$(true)SECRET_SIX", code=None)
    assert not re.search(b"SECRET|=48213", history_of(project).read_bytes())
    assert history_of(project).parent.stat().st_mode & 0o077 == 0


def test_it_is_bounded_and_outlasts_damage(project):
    project.write("a.c", "int a;")
    project.cudac("gcc", "-c", "a.c")
    record = history_of(project).read_bytes()
    history_of(project).write_bytes(record * ((4 << 20) // len(record)))
    project.cudac("gcc", "-c", "a.c", "-O2")
    assert history_of(project).stat().st_size < 2 * len(record)
    history_of(project).write_bytes(record[:-9])
    project.cudac("gcc", "-c", "a.c", "-O3")
    assert "-O3" in last_build(project)["reasons"][0]["reason"]
    project.cudac("gcc", "-c", project.write("bad.c", "wrong").name, code=1)
    assert last_build(project)["reasons"][0]["file"] == "bad.c (failed)"
    assert "error" not in project.cudac("gcc", "-c", "a.c", env={"XDG_STATE_HOME": "/dev/null"}).stderr


def test_variants_of_one_source_are_told_apart(project):
    project.write("k.cu", "__global__ void fill(int* x) { __shared__ volatile int s[SIZE]; *x = s[*x]; }")
    for size in (1, 2):
        project.cudac(
            "build", "k.cu", "-cubin", f"-DSIZE={size}", "-o", f"k{size}.cubin", "--set", "report.dir=reports"
        )
    rows = [line for line in project.cudac("report", "reports").stdout.splitlines() if "fill(" in line]
    assert sorted(re.search(r"k\d.cubin", row)[0] for row in rows) == ["k1.cubin", "k2.cubin"]
