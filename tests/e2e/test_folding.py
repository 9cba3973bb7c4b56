"""Errors that lead with the user's own line."""

import re
import shutil

import pytest
from project import KERNEL, ROOT, cases, cuda_extras, need

MISTAKES = {source.stem: source for source in sorted((ROOT / "tests/data/mistakes").iterdir())}
LIBRARY = """template <class T> int inner(T t) { return t.member; }
template <class T> int outer(T t) { return inner(t); }
"""


@pytest.mark.parametrize("mistake", cases(MISTAKES, tier="heavy", but=["thrust_sort_without_less"]))
@pytest.mark.real_headers
def test_a_real_mistake_names_the_users_line_first(project, mistake):
    source = MISTAKES[mistake]
    shutil.copy(source, project.dir / "k.cu")
    lines = source.read_text().splitlines()
    (number,) = [index + 1 for index, line in enumerate(lines) if line.endswith("// mistake")]
    flags = ["-I", cuda_extras() / "include"] if source.name.startswith("cut") else []
    report = project.build("k.cu", "-ptx", *flags, code=1)
    assert report.stderr.startswith(f"k.cu({number}): error: ")
    assert report.stderr.count(lines[number - 1]) <= 2, "once for the errors, and once for any warnings"
    first = next(each for each in report["diagnostics"] if each["severity"] == "error")
    assert (first["user_file"], first["user_line"]) == ("k.cu", number) and first["file"] != "k.cu"
    assert "detected during" in first["text"], "the report keeps everything"
    if source.stem == "thrust_sort_without_less":
        assert len(report.stderr.splitlines()) <= 15 and "const Point < const Point" in report.stderr


@pytest.mark.parametrize("compiler", ["cudafe", "g++", "clang++"])
def test_the_innermost_line_of_the_users_leads(project, compiler):
    name = "k.cu" if compiler == "cudafe" else "k.cpp"
    project.write("third_party/library.h", LIBRARY)
    project.write("mine.h", '#include "third_party/library.h"\ntemplate <class T> int mine(T t) { return outer(t); }\n')
    project.write(name, '#include "mine.h"\n\nint x = mine(1);\n')
    arguments = [name, "-c", *([] if compiler == "cudafe" else ["-ccbin", need(compiler)])]
    shown = project.cudac("build", *arguments, code=1).stderr
    assert re.match(
        r"(\./)?mine.h[(:]2\)?: error: .*member|.*mine.h\(2\): error: expression must have class type", shown
    )
    assert re.search(r"raised at \S*library.h[(:]1", shown) and re.search(rf"required from {name}[(:]3", shown)
    everything = project.cudac("build", *arguments, "--show-noise", code=1).stderr
    assert everything.startswith(project.nvcc(*arguments, code=None).stderr)


def test_in_nvccs_place_messages_are_folded_only_on_request(project):
    project.write("third_party/library.h", LIBRARY)
    project.write("k.cu", '#include "third_party/library.h"\nint x = outer(1);\n')
    assert project.cudac("nvcc", "-c", "k.cu", code=1).stderr.startswith("third_party/library.h(1)")
    filtered = project.cudac("nvcc", "-c", "k.cu", code=1, env={"CUDAC_LAUNCHER_FILTER_NOISE": "1"})
    assert filtered.stderr.startswith("k.cu(2): error")


@pytest.mark.parametrize("start, end", [("", "\n"), ("\ufeff", "\r\n")])
def test_an_excerpt_shows_the_line_once_as_it_was_written(project, start, end):
    line = "__global__ void k(int* p) {\t/* é */ *p = wrong; }  // remark"
    project.write("k.cu", start + line + end)
    shown = project.cudac("build", "k.cu", "-ptx", code=1).stderr.splitlines()
    assert shown[1] == f">    1 | {line}" and not any("*p" in each for each in shown[2:])
    assert shown[2] == "       | " + re.sub(r"[^\t]", " ", line[: line.index("wrong")]) + "^"


def test_symbols_in_a_tools_message_are_demangled(project):
    project.write("k.cu", KERNEL + "__device__ float gain(); __global__ void k(float* x) { *x = gain(); }")
    assert "Unresolved extern function 'gain()'" in project.cudac("build", "k.cu", "-cubin", code=1).stderr


@pytest.mark.parametrize(
    "text, kept",
    [
        ("template <class T> void t(T, T); void g() { t(1, 2.0); }", "deduced conflicting types"),
        ("#include <algorithm>\nint x = std::max(1, 2.0);", "deduced conflicting types"),
        ('static_assert(sizeof(int) == 3, "size:   wrong");', "static assertion failed: size:   wrong"),
        ('#include "my.h"\nvoid g() { f(1, 2, 3); }', "void f(long"),
    ],
)
def test_folding_keeps_the_cause_and_the_users_own_candidates(project, text, kept):
    project.write("my.h", "void f(); void f(int); void f(char); void f(long);")
    project.write("k.cpp", text + "\nint later = wrong;")
    shown = project.cudac("build", "k.cpp", "-c", code=1).stderr
    assert kept in shown and "required from" not in shown
