"""--watch, in a pseudo-terminal."""

import signal
from pathlib import Path

from project import CUDAC, descendants, wait_until
from terminal import Terminal

SHARED = "__global__ void k(float* x) { __shared__ float s[SIZE]; s[threadIdx.x] = *x; __syncthreads(); *x = s[1]; }\n"
WATCHING = "watching; Ctrl-C stops"


def is_alive(pid):
    try:
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def save_as_vim(project, name, text):
    (project.dir / name).rename(project.dir / f"{name}~")
    project.write(name, text)
    (project.dir / f"{name}~").unlink()


def save_by_renaming(project, name, text):
    project.write(f"{name}.new", text).rename(project.dir / name)


def test_every_way_of_saving_a_header_builds_again_and_says_what_changed(project):
    project.write("k.cu", '#include "include/size.h"\n' + SHARED)
    project.write("include/size.h", "#define SIZE 8\n")
    project.cudac("build", "k.cu", "-cubin")
    with Terminal(project, CUDAC, "build", "k.cu", "-cubin", "-arch=sm_80", "--watch") as terminal:
        terminal.expect(WATCHING)
        size = 8
        for save in (save_as_vim, save_by_renaming, type(project).write):
            size *= 2
            save(project, "include/size.h", f"#define SIZE {size}\n")
            said = terminal.expect(WATCHING)
            assert "size.h changed" in said and "error" not in said
            assert f"cudac: k(float*) for sm_80: shared bytes {size * 2} -> {size * 4}\n" in said
        project.write("unread.h", "")
        project.edit("k.cu", "void k", "void renamed")
        said = terminal.expect(WATCHING)
        assert (
            said.count("changed") == 1
            and "k(float*) for sm_80: gone" in said
            and "renamed(float*) for sm_80: new" in said
        )
        assert terminal.interrupt() == -signal.SIGINT
    assert not list(project.tmp.iterdir())


def test_a_failed_build_watches_what_it_read_and_what_it_missed(project):
    project.write("k.cpp", '#include "later/value.h"\nint x = VALUE;')
    with Terminal(project, CUDAC, "build", "k.cpp", "-c", "--no-cache", "--watch") as terminal:
        assert "No such file" in terminal.expect(WATCHING)
        project.write("later/value.h", "#define VALUE wrong\n")
        terminal.expect("was not declared")
        terminal.expect(WATCHING)
        project.write("later/value.h", "#define VALUE 1\n")
        assert "built k.o" in terminal.expect(WATCHING)


def test_a_hit_knows_its_headers_too(project):
    project.write("k.cpp", '#include "value.h"\n')
    project.write("value.h", "int x;")
    project.cudac("build", "k.cpp", "-c")
    with Terminal(project, CUDAC, "build", "k.cpp", "-c", "--watch") as terminal:
        assert "(cached)" in terminal.expect(WATCHING)
        project.write("value.h", "int y;")
        assert "value.h changed" in terminal.expect(WATCHING)


def test_a_newer_save_cancels_the_build(project):
    project.write("k.cpp", "int slow;")
    compiler = project.script("bin/g++", 'case "$*" in *k.cpp*) grep -q slow k.cpp && sleep 600;; esac\nexec g++ "$@"')
    with Terminal(project, CUDAC, "build", "k.cpp", "-c", "-ccbin", compiler, "--watch") as terminal:
        wait_until(lambda: "sleep" in descendants(terminal.process.pid).values())
        save_by_renaming(project, "k.cpp", "int quick;")
        assert "k.cpp changed, so starting over" in terminal.expect(WATCHING)
        assert b"quick" in project.read("k.o") and not descendants(terminal.process.pid)


def test_run_starts_the_program_again_and_outlives_it(project):
    program = '#include <cstdio>\n#include <cstdlib>\nint main(int, char** words) { printf("%s one\\n", words[1]); system("exec sleep 600"); }'
    project.write("k.cpp", program)
    with Terminal(project, CUDAC, "run", "k.cpp", "--watch", "--", "take") as terminal:
        terminal.expect("take one")
        (child,) = wait_until(
            lambda: [pid for pid, name in descendants(terminal.process.pid).items() if name == "sleep"]
        )
        project.write("k.cpp", program.replace("one", "two").replace('system("exec sleep 600")', "return 3"))
        said = terminal.expect(WATCHING)
        assert "take two" in said and "the program exited with 3" in said and not descendants(terminal.process.pid)
        wait_until(lambda: not is_alive(child), 5)
        assert terminal.interrupt() == -signal.SIGINT


def test_what_no_save_can_mend_is_refused(project):
    assert "standard input" in project.cudac("build", "-", "--watch", code=2).stderr
    assert "no such source" in project.cudac("build", "none.cu", "--watch", code=2).stderr
