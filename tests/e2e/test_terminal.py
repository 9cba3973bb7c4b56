"""What `cudac nvcc` shows on a terminal, and when."""

import pytest
from project import CUDAC, KERNEL
from terminal import Terminal, shown, styled_characters

WARNINGS = """#include "w.h"
__global__ void k(int* p) { int unused; *p = 1; }
template <class T> int g(T) { T spare; return 0; }
int f() { g(1); }
"""
# The host compiler waits for a file, so that a test can look at the screen in mid-build.
SLOW_HOST = 'case "$*" in *cudafe1.cpp*) until [ -e go ]; do sleep 0.05; done;; esac\nexec g++ "$@"'


@pytest.fixture
def warns(project):
    project.write("k.cu", WARNINGS)
    project.write("w.h", "#warning hello\n")
    return project


@pytest.mark.parametrize("env", [{}, {"GCC_COLORS": "error=04;32:warning=33:note=34:locus=35:quote=36"}])
@pytest.mark.parametrize("ending", ["", "int h(int); int x = h(nothing) + h();"], ids=["warnings", "errors"])
def test_a_terminal_gets_nvccs_colours(warns, env, ending):
    warns.write("k.cu", WARNINGS + ending)
    ours, theirs = (shown(warns, *nvcc, "-c", "k.cu", env=env) for nvcc in ([CUDAC, "nvcc"], ["nvcc"]))
    assert "\x1b[" in theirs and styled_characters(ours) == styled_characters(theirs)


def test_cached_messages_suit_whoever_looks_and_colour_is_no_miss(warns):
    command = [CUDAC, "nvcc", "-c", "k.cu"]
    coloured = shown(warns, *command)
    plain = warns.run(*command).stderr
    assert plain == warns.nvcc("-c", "k.cu").stderr and shown(warns, *command) == coloured != plain
    for env in ({"NO_COLOR": "1"}, {"TERM": "dumb"}, {"GCC_COLORS": ""}, {"CUDAC_COLOR": "never"}):
        assert shown(warns, *command, env=env) == plain
    assert warns.run(*command, env={"CUDAC_COLOR": "always"}).stderr == coloured
    assert warns.stats()["hits"] == 7


def test_colour_that_the_user_asks_gcc_for_follows_gccs_variable(project):
    project.write("k.cpp", "int f() {}")
    for colours in ("warning=33", "warning=34"):
        arguments, env = ["-c", "k.cpp", "-Xcompiler", "-fdiagnostics-color=always"], {"GCC_COLORS": colours}
        assert project.cudac("nvcc", *arguments, env=env).stderr == project.nvcc(*arguments, env=env).stderr


def test_build_follows_the_setting_and_the_option(warns):
    assert "\x1b[01;35mwarning" in shown(warns, CUDAC, "build", "k.cu", "-c")
    assert "\x1b[01;35mwarning" in warns.cudac("build", "k.cu", "-c", "--set", "color=always").stderr
    assert "\x1b" not in warns.cudac("build", "k.cu", "-c", "--set", "color=always", "--color", "never").stderr


def test_a_message_comes_while_later_stages_run_and_the_order_stays_nvccs(warns):
    arguments = ["-c", "k.cu", "-ccbin", warns.script("slow/g++", SLOW_HOST)]
    with Terminal(warns, CUDAC, "nvcc", *arguments) as terminal:
        terminal.expect('variable "unused"')
        assert terminal.process.poll() is None and not (warns.dir / "k.o").exists()
        warns.write("go", "")
        assert terminal.finish() == 0
    assert terminal.text == warns.nvcc(*arguments).stderr


def test_an_error_shows_before_its_tool_has_ended(project):
    project.write("k.cpp", "int x = wrong;")
    lingering = 'g++ "$@" && exit\nuntil [ -e go ]; do sleep 0.05; done; exit 1'
    with Terminal(project, CUDAC, "nvcc", "-c", "k.cpp", "-ccbin", project.script("slow/g++", lingering)) as terminal:
        terminal.expect("was not declared")
        project.write("go", "")
        assert terminal.finish() == 1 and terminal.text.count("was not declared") == 1


def test_a_later_sources_messages_wait_for_an_earlier_one(project):
    project.write("a.cu", KERNEL + "int f() {}")
    project.write("b.cpp", "#warning later\n")
    arguments = ["-c", "a.cu", "b.cpp", "-ccbin", project.script("slow/g++", SLOW_HOST)]
    with Terminal(project, CUDAC, "nvcc", *arguments, env={"CUDAC_JOBS": "8"}) as terminal:
        terminal.expect("missing return")
        terminal.read(1)
        project.write("go", "")
        terminal.finish()
    assert terminal.text == project.nvcc(*arguments).stderr


def test_a_fallback_in_mid_build_repeats_no_message(warns):
    stray = 'g++ "$@" || exit\ncase "$*" in */proc/self/fd/199/*cudafe1.cpp*) touch /proc/self/fd/199/stray;; esac'
    arguments = ["-c", "k.cu", "-ccbin", warns.script("odd/g++", stray)]
    assert warns.launch(*arguments, whole=True).stderr == warns.nvcc(*arguments).stderr


@pytest.mark.parametrize("command", ["nvcc", "build"])
def test_explain_uses_the_users_words(project, command):
    project.write("k.cu", KERNEL)
    project.env["CUDAC_EXPLAIN"] = "1"
    assert "it is not in the cache" in project.cudac(command, "-cubin", "k.cu", "-DA=1").stderr
    explained = project.cudac(command, "-cubin", "k.cu", "-Xptxas", "-v").stderr
    assert "ptxas for k.cu ran: the command changed: added -Xptxas -v; removed -DA=1\n" in explained
    assert "cache hit" in project.cudac(command, "-cubin", "k.cu", "-Xptxas", "-v").stderr
