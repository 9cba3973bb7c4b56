"""Compilers that wait after their headers: the result is plain nvcc's, and they are good guests."""

import itertools
import os
import random
import shutil
import signal
import time
from pathlib import Path

import pytest
from differential import LIGHT_FLAGS, LIGHT_HEADER
from mutation import mutants_of
from project import CUDAC, descendants, need, wait_until
from test_mutation import SOURCE as KERNELS

pytestmark = pytest.mark.real_headers

FRONT_ENDS = {"cudafe", "cicc"}
LIBRARY = """#pragma once
#pragma GCC diagnostic ignored "-Wunused-variable"
static int unused_in_header(int v) { return v; }
template <class T> __host__ __device__ T twice(T v) { return v + v; }
#pragma pack(push, 1)
struct Packed { char c; int i; };
#pragma pack(pop)
enum { counted = __COUNTER__ };
""" + "".join(f"inline int filler{n}(int v) {{ return v * {n}; }}\n" for n in range(3000))
SOURCE = """#include "library.h"
#include "own.h"
struct Loose { char c; int i; };
static __device__ int table[2] = {1, 2};
namespace { __global__ void kernel(int* x) { *x = twice(table[*x]) + OWN + 1 /*kernel*/; } }
int run(int* x) {
    kernel<<<1, 1>>>(x);
    return sizeof(Packed) + sizeof(Loose) + filler7(__COUNTER__) + __INCLUDE_LEVEL__ + sizeof __BASE_FILE__ + 2 /*host*/;
}
"""


class Builds:
    def __init__(self, project, *flags):
        self.project, self.flags, self.edits = project, [*LIGHT_FLAGS, "-O2", *flags], 100
        project.write("light.h", LIGHT_HEADER)
        project.write("library.h", LIBRARY)
        project.write("own.h", "#define OWN 1\n")
        project.write("k.cu", SOURCE)

    def edit(self, source="k.cu"):
        self.edits += 1
        for mark in ("/*kernel*/", "/*host*/"):
            self.project.edit(source, mark, f"+ {self.edits} {mark}")

    def take(self, source, code):
        files = [self.project.dir / Path(source).with_suffix(suffix).name for suffix in (".o", ".d")]
        contents = [file.read_bytes() if code == 0 else None for file in files]
        for file in files:
            file.unlink(missing_ok=True)
        return contents

    def compare(self, source="k.cu", **options):
        """Builds with both, and returns the kinds of the stages that were resumed."""
        arguments = ["-c", "-MD", source, *self.flags]
        theirs = self.project.nvcc_with_our_names(*arguments, code=None)
        expected = [theirs.stderr, *self.take(source, theirs.returncode)]
        self.report = self.project.launch(*arguments, code=theirs.returncode, **options)
        assert [self.report.stderr, *self.take(source, theirs.returncode)] == expected
        return {stage["kind"] for stage in self.report["stages"] if "resume" in stage["shortcuts"]}

    def warm_up(self):
        for _ in range(2):
            self.edit()
            self.project.launch("-c", "-MD", "k.cu", *self.flags)
        wait_until(lambda: all(head["state"] == "waiting" for head in self.project.heads()))
        self.edit()
        return self


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rsplit(")")[-1].split()[0] != "Z"
    except OSError:
        return False


def test_every_stage_resumes_through_edits_in_the_tail_the_head_and_across_the_cut(any_toolchain):
    project = any_toolchain
    builds = Builds(project, "-Xcompiler=-Wreturn-type,-Wunused-variable").warm_up()
    everything = FRONT_ENDS if project.toolchain.flags else FRONT_ENDS | {"preprocess", "host_compile"}
    assert builds.compare() == everything

    project.edit("k.cu", "int run(", "static int idle;\nint lacks(int v) { if (v) return 1; }\nint run(")
    assert builds.compare() >= FRONT_ENDS and "idle" in builds.report.stderr and "lacks" in builds.report.stderr
    project.edit("k.cu", "twice(table", "thrice(table")
    builds.compare()
    assert builds.report.code != 0
    project.edit("k.cu", "thrice(table", "twice(table")

    project.write("own.h", "#define OWN 2\ninline void warns() { int never_used; }\n")
    assert builds.compare() >= FRONT_ENDS
    project.edit("k.cu", '#include "own.h"\n', '#include "own.h"\n#warning here\n#pragma pack(1)\n')
    assert builds.compare() >= FRONT_ENDS
    project.edit("library.h", "v + v", "v * 3")
    builds.compare()


@pytest.mark.tier("resume")
def test_a_resumed_compiler_is_not_taken_to_need_more_memory_than_a_plain_one(project):
    builds = Builds(project)
    tail = "".join(f"inline int slow{n}(int v) {{ return twice(v) * {n}; }}\n" for n in range(6000))
    project.edit("k.cu", "int run(", tail + "int run(")

    def peaks(report):
        return [stage["peak_rss_kb"] for stage in report["stages"] if stage["kind"] in FRONT_ENDS]

    plain = peaks(project.launch("-c", "-MD", "k.cu", *builds.flags))
    assert builds.warm_up().compare() >= FRONT_ENDS
    assert all(resumed < 1.3 * each for resumed, each in zip(peaks(builds.report), plain, strict=True))


@pytest.mark.tier("resume")
def test_messages_from_the_head_are_repeated(project):
    builds = Builds(project, "-Xcompiler=-Wunused-parameter")
    project.edit("library.h", "enum {", "inline void warns(int idle) { int never_used; }\nenum {")
    assert builds.warm_up().compare() >= FRONT_ENDS | {"host_compile"}
    assert "never_used" in builds.report.stderr and "idle" in builds.report.stderr


@pytest.mark.parametrize("flags", [["-g", "-G"], ["-g", "-lineinfo", "-rdc=true"], ["-Xcompiler=-g3"]], ids=" ".join)
@pytest.mark.tier("resume")
def test_sources_share_heads_under_debug_flags_but_only_within_one_directory(project, flags):
    builds = Builds(project, *flags)
    project.env["CUDAC_JOBS"] = "1"
    project.write("through.h", '#pragma once\n\n#include "library.h"\n')
    project.write("b.cu", "// Another.\n\n" + SOURCE.replace("library.h", "through.h"))
    project.write("the third.cu", "\n" * 5 + SOURCE.replace("run", "other"))
    for source in ("k.cu", "b.cu"):
        project.launch("-c", "-MD", source, *builds.flags)
    assert builds.compare("the third.cu") >= FRONT_ENDS
    assert {head["stage"].split()[0] for head in project.heads() if head["has_stand_ins"]} >= FRONT_ENDS
    project.dir = shutil.copytree(project.dir, project.top / "elsewhere")
    assert not builds.compare() & FRONT_ENDS


def test_a_resumed_build_depends_on_the_heads_files(project):
    builds = Builds(project, "-Ifirst", "-Isecond")
    (project.dir / "second").mkdir()
    (project.dir / "own.h").rename(project.dir / "second/own.h")
    assert "preprocess" in builds.warm_up().compare()
    project.write("first/own.h", "#define OWN 7\n")
    builds.compare()
    assert "appeared" in builds.report["cache"]["reason"]


def test_sources_share_a_head_through_other_files_and_lines(any_toolchain):
    project = any_toolchain
    builds = Builds(project)
    project.env["CUDAC_JOBS"] = "1"
    project.write("through.h", '#pragma once\n\n#include "library.h"\nstatic __device__ int more;\n')
    project.write("b.cu", "// Another.\n\n" + SOURCE.replace("library.h", "through.h"))
    project.write("warns.cu", SOURCE + "static int idle_function() { return 1; }\nstatic int idle_variable;\n")
    project.write("broken.cu", SOURCE + "int broken = nothing;\n")
    project.write("a much longer näme.cu", SOURCE.replace("run", "other"))
    assert builds.compare("k.cu") == set() and project.heads() == []
    builds.compare("b.cu")
    for source in ("warns.cu", "a much longer näme.cu"):
        assert builds.compare(source) >= FRONT_ENDS
    builds.compare("broken.cu")
    assert "broken.cu(" in builds.report.stderr
    assert {head["stage"].split()[0] for head in project.heads() if head["has_stand_ins"]} >= FRONT_ENDS


@pytest.mark.tier("resume")
def test_the_first_edit_of_a_source_resumes_after_the_head_that_it_shares(project):
    builds = Builds(project)
    project.env["CUDAC_JOBS"] = "8"
    for source in ("a.cu", "b.cu", "c.cu"):
        project.write(source, SOURCE.replace("run", source[0]))
        builds.compare(source)
    for jobs in ("8", "1"):
        builds.edit("c.cu")
        assert builds.compare("c.cu", env={"CUDAC_JOBS": jobs}) >= FRONT_ENDS
    # From now on only the host pass sees the first function, so cicc's own module id is wrong.
    project.edit("c.cu", "int c(", "#ifndef __CUDA_ARCH__\nint first() { return 0; }\n#endif\nint c(")
    for jobs in ("8", "1"):
        builds.edit("c.cu")
        builds.compare("c.cu", env={"CUDAC_JOBS": jobs})


@pytest.mark.parametrize("jobs", ["1", "8"])
@pytest.mark.tier("resume")
def test_an_edit_that_changes_the_module_id_resumes_whether_or_not_cicc_starts_early(project, jobs):
    project.env["CUDAC_JOBS"] = "8"
    builds = Builds(project).warm_up()
    project.edit("k.cu", "int run(", "int first() { return 0; }\nint run(")
    assert builds.compare(env={"CUDAC_JOBS": jobs}) >= FRONT_ENDS


@pytest.mark.tier("resume")
def test_a_rebuild_of_several_sources_precompiles_their_common_head_once(project):
    builds = Builds(project)
    sources = ["a.cu", "b.cu", "c.cu"]
    for number, source in enumerate(sources):
        project.write(f"{source}h", f"int declared{number}();\n")
        project.write(source, SOURCE.replace('"own.h"\n', f'"own.h"\n#include "{source}h"\n'))
        project.launch("-c", source, *builds.flags)
    project.cudac("resume", "stop")

    resumed = []
    for source in sources:
        builds.edit(source)
        resumed.append("host_compile" in builds.compare(source))
        wait_until(lambda: all(head["state"] == "waiting" for head in project.heads()))
    assert resumed == [False, True, True]
    assert [head["stage"] for head in project.heads()].count("host_compile") == 1


@pytest.mark.tier("resume")
def test_a_rebuild_of_many_sources_gives_only_the_first_few_heads_of_their_own(project):
    builds = Builds(project)
    sources = [f"{name}.cu" for name in "abcde"]
    for source in sources:
        project.write(f"{source}h", "")
        project.write(source, f'#include "{source}h"\n{SOURCE}')
        project.launch("-c", "-MD", source, *builds.flags)
    project.write("own.h", "#define OWN 2\n")
    for source in sources:
        report = project.launch("-c", "-MD", source, *builds.flags)
    own = {
        os.path.basename(head["source"])
        for head in project.heads()
        if head["stage"] == "preprocess" and not head["has_stand_ins"]
    }
    assert "a.cu" in own and own.isdisjoint(sources[3:])
    assert all("resume" in stage["shortcuts"] for stage in report["stages"] if stage["kind"] == "preprocess")


@pytest.mark.tier("resume")
def test_sources_in_other_folders_share_heads_under_base_dir(project):
    builds = Builds(project, f"-I{project.dir}")
    project.env.update(CUDAC_CACHE_BASE_DIR=str(project.dir / "built"), CUDAC_JOBS="1")
    for name, verify in [("a", "0"), ("b", "0"), ("c", "1")]:
        source = project.write(f"built/{name}/k.cu", SOURCE.replace("run(", f"{name}("))
        report = project.launch("-c", source, *builds.flags, cwd=source.parent, env={"CUDAC_VERIFY": verify})
    assert {stage["kind"] for stage in report["stages"] if "resume" in stage["shortcuts"]} >= FRONT_ENDS
    assert report["verified"] == "same"


MEASURES_NAMESPACE = """template <auto* P> constexpr int length_of_name() { return sizeof __PRETTY_FUNCTION__; }
int measure() { return length_of_name<&cuda::std::ignore>(); }
"""


class SourcesWithLibcudacxx(Builds):
    """libcu++ has an unnamed namespace, which cudafe++ names after the module id."""

    def __init__(self, project, header):
        super().__init__(project)
        self.flags.remove("-O2")
        project.write("library.h", f"#include <cuda/std/__tuple_dir/ignore.h>\n{header}{LIBRARY}")

    def is_precompiled_past_the_namespace(self, name, tail=""):
        self.project.write(f"{name}.cu", SOURCE.replace("run(", f"{name}(") + tail)
        is_resumed = "host_compile" in self.compare(f"{name}.cu")
        wait_until(lambda: all(head["state"] == "waiting" for head in self.project.heads()))
        place = (self.project.top / f"kept/{name}.cudafe1.cpp").read_bytes().index(b"namespace _GLOBAL__N_")
        heads = [head for head in self.project.heads() if head["stage"] == "host_compile"]
        return is_resumed and max(head["head_bytes"] for head in heads) > place


@pytest.mark.tier("resume")
def test_sources_share_host_code_past_the_unnamed_namespace_of_libcudacxx(project):
    sources = SourcesWithLibcudacxx(project, "")
    found = [sources.is_precompiled_past_the_namespace(name) for name in ("a", "bb", "ccc")]
    assert found == [False, False, True]
    assert not sources.is_precompiled_past_the_namespace("dddd", MEASURES_NAMESPACE)


@pytest.mark.tier("resume")
def test_a_head_that_uses_that_namespace_is_precompiled_with_its_real_name(project):
    sources = SourcesWithLibcudacxx(project, MEASURES_NAMESPACE.replace("int measure", "inline int measure"))
    for number in range(6):
        is_precompiled = sources.is_precompiled_past_the_namespace("a", f"int f() {{ return measure() + {number}; }}\n")
    assert is_precompiled


@pytest.mark.tier("resume")
def test_a_tool_that_does_not_stop_after_its_head_is_not_asked_again(project):
    builds = Builds(project)
    # The preprocessor's buffer then has a mapping of its own, and the tail does not start on a page.
    project.env.update(GLIBC_TUNABLES="glibc.malloc.mmap_threshold=4096:glibc.malloc.hugetlb=0", CUDAC_LOG_FILE="log")
    for name in "abcd":
        project.write(f"{name}.cu", SOURCE)
        project.launch("-c", f"{name}.cu", *builds.flags)
    assert project.read("log").count(b"preprocess cannot wait") == 2


@pytest.mark.tier("resume")
def test_a_head_that_only_one_source_has_is_precompiled_in_a_session_of_lower_priority(project):
    if not Path("/proc/self/autogroup").exists():
        pytest.skip("this kernel does not schedule sessions as groups")
    Builds(project).warm_up()
    (keeper,) = [head["process"] for head in project.heads() if head["stage"] == "host_compile"]
    assert Path(f"/proc/{keeper}/autogroup").read_text().split()[-2:] == ["nice", "10"]


NAMES = """#define TEXT(x) #x
#define TEXT_OF(x) TEXT(x)
const char* names[] = {__FILE__, __BASE_FILE__, __FILE_NAME__, TEXT_OF(__FILE__), base_in_header};
int line = __LINE__;
"""


@pytest.mark.parametrize("flags", [[], ["-g", "-G"]], ids=["plain", "debug"])
@pytest.mark.tier("resume")
def test_the_preprocessor_shares_a_head_only_where_the_sources_name_cannot_tell(project, flags):
    builds = Builds(project, *flags)
    project.env["CUDAC_JOBS"] = "1"
    project.write("sub/common.h", "#pragma once\nstatic const char* base_in_header = __BASE_FILE__;\n")
    project.write("common.h", "static const char* base_in_header = nullptr;\n")

    def is_resumed(name, tail="", start='#include "common.h"\n'):
        project.write(name, start + NAMES + tail)
        return "preprocess" in builds.compare(name)

    assert not is_resumed("sub/a.cu") and not is_resumed("sub/b.cu")
    assert is_resumed("sub/a_longer-name.cu", "int more;\n")
    assert not is_resumed("elsewhere.cu")
    assert not is_resumed("sub/nä me.cu")
    assert not is_resumed("sub/warns.cu", "#warning here\n") and "warns.cu" in builds.report.stderr
    assert not is_resumed("sub/asks.cu", "#if __has_include(__FILE_NAME__)\nint is_there = 1;\n#endif\n")
    assert not is_resumed("sub/indented.cu", start='int first;\n#include "common.h"\n')
    assert not is_resumed("sub/marked.cu", '# 1 "x.h" 1 3\nint in_x;\n# 90 "sub/marked.cu" 2\nint after = __LINE__;\n')
    for name, itself in [("sub/again.cu", '"again.cu"'), ("sub/by_macro.cu", "__FILE_NAME__")]:
        start = f'#include "common.h"\n#ifndef AGAIN\n#define AGAIN\n#include {itself}\n#else\n'
        assert not is_resumed(name, "#endif\n", start)
    (project.dir / "sub/b.cu").unlink()
    assert is_resumed("sub/after_the_heads_maker_is_gone.cu")
    project.edit("sub/common.h", "__BASE_FILE__", '"edited"')
    assert not is_resumed("sub/after_an_edit.cu")


def test_a_stage_that_starts_over_leaves_no_head(project):
    project.write("k.cu", "#ifndef __CUDA_ARCH__\nvoid host_only() {}\n#endif\n__global__ void k() {}\n")
    project.cudac("nvcc", "-c", "k.cu", env={"CUDAC_LOG_FILE": "log", "CUDAC_JOBS": "8"})
    assert b"must run again" in project.read("log")
    assert not project.heads()


def test_clangs_preprocessor_runs_once_for_each_pass(project):
    project.env["CUDAC_LOG_FILE"] = "log"
    for name in "abc":
        project.write(f"{name}.cu", f"__global__ void {name}() {{}}\n")
        project.cudac("nvcc", "-ccbin", need("clang++"), "-ptx", f"{name}.cu")
    log = project.read("log").decode()
    assert "preprocess c.cu" in log and "preprocess runs again" not in log


@pytest.mark.tier("resume")
def test_mutants_under_new_names_resume_to_nvccs_result(any_toolchain):
    count = int(os.environ.get("TEST_MUTANTS", 8))
    project, builds = any_toolchain, Builds(any_toolchain, "--extended-lambda", "-arch=sm_90")
    mutants = mutants_of([project.write("original.cu", '#include "library.h"\n' + KERNELS)], seed=3)
    resumed = 0
    for number, mutant in enumerate(itertools.islice(mutants, count)):
        name = project.write(f"m{number // 4}.cu", mutant.text).name
        resumed += builds.compare(name) >= FRONT_ENDS
    assert resumed >= count // 3


@pytest.mark.tier("resume")
def test_a_tool_that_uses_its_names_within_a_shared_head_is_run_again(project):
    builds = Builds(project, "-rdc=true")
    needs_module_id = (
        "#include <typeinfo>\nnamespace { struct Hidden {}; }\ninline auto name() { return typeid(Hidden).name(); }\n"
    )
    project.edit("library.h", "template <class T>", needs_module_id + "template <class T>")
    project.env["CUDAC_LOG_FILE"] = "log"
    for name in ("a.cu", "b.cu", "c.cu"):
        project.write(name, SOURCE)
        builds.compare(name)
    assert "used one of its file names" in project.read("log").decode()
    assert "killed or stopped" not in project.read("log").decode()


@pytest.mark.tier("resume")
def test_jobs_that_want_one_head_make_it_once_and_killed_compilers_spoil_no_build(project):
    count = 32 if os.environ.get("TEST_LONG") else 12
    builds, chance = Builds(project), random.Random(1)
    names = [f"s{n}.cu" for n in range(count)]
    project.env.update(CUDAC_LOG_FILE="log", CUDAC_RESUME_IDLE_TIMEOUT="3", CUDAC_JOBS="1")
    # A tool whose stub others are reading cannot start over, so the call would go to nvcc. A unit test covers that.
    project.env["CUDAC_SHORTCUTS_OFF"] = "early_stub"

    def start_all():
        return [project.start(CUDAC, "nvcc", "-c", name, *builds.flags) for name in names]

    for name in names:
        project.write(name, SOURCE.replace("run", name[:-3]))
    assert [job.communicate()[1] for job in start_all()] == [""] * count
    assert project.read("log").decode().count("cudafe waits after") == 1

    for name in names:
        builds.edit(name)
    jobs, seen = start_all(), set()
    while any(job.poll() is None for job in jobs):
        time.sleep(chance.uniform(0, 0.3))
        keepers = [head["process"] for head in project.heads() if head["process"]]
        victims = keepers + [copy for keeper in keepers for copy in descendants(keeper)]
        seen.update(victims)
        try:
            os.kill(chance.choice(victims), chance.choice([signal.SIGKILL, signal.SIGTERM]))
        except (IndexError, ProcessLookupError):
            pass
    assert seen and [(job.communicate()[1], job.returncode) for job in jobs] == [("", 0)] * count
    for name in names:
        ours = project.read(name[:-2] + "o")
        project.nvcc_with_our_names("-c", name, *builds.flags)
        assert ours == project.read(name[:-2] + "o")
    wait_until(lambda: not any(map(is_running, seen)) and project.heads() == [])


@pytest.mark.tier("resume")
def test_a_stopped_compiler_is_passed_over_and_removed(project):
    builds = Builds(project).warm_up()
    (stopped,) = [head["process"] for head in project.heads() if head["stage"] == "cudafe"]
    os.kill(stopped, signal.SIGSTOP)
    assert "cudafe" not in builds.compare()
    wait_until(lambda: not is_running(stopped))


def test_waiting_compilers_hold_nothing_and_can_be_stopped(project):
    Builds(project).warm_up()
    processes = [head["process"] for head in project.heads()]
    assert len(processes) == 5 and "cudafe" in project.cudac("resume", "list").stdout
    for process in processes:
        held = {os.readlink(link).split(":")[0] for link in Path(f"/proc/{process}/fd").iterdir()}
        assert held == {"socket"} and os.readlink(f"/proc/{process}/cwd") == "/" and os.getsid(process) == process
    assert project.cudac("resume", "stop").stdout == "stopped: 5\n"
    wait_until(lambda: not any(map(is_running, processes)))
    assert project.heads() == []


@pytest.mark.tier("resume")
def test_a_caller_with_other_limits_is_not_resumed(project):
    builds = Builds(project).warm_up()
    assert builds.compare(preexec_fn=lambda: os.nice(1)) <= {"host_compile"}


@pytest.mark.tier("resume")
def test_an_interrupt_ends_the_resumed_compiler(project):
    builds = Builds(project).warm_up()
    (keeper,) = [head["process"] for head in project.heads() if head["stage"].startswith("cicc")]
    slow = "__global__ void slow(float* x) {\n#pragma unroll\nfor (int i = 0; i < 20000; ++i) x[i] = x[i + 1] / x[i + 2]; }\n"
    project.write("k.cu", SOURCE + slow)
    job = project.start(CUDAC, "nvcc", "-c", "-MD", "k.cu", *builds.flags)
    (copy,) = wait_until(lambda: descendants(keeper))
    job.send_signal(signal.SIGINT)
    job.communicate()
    wait_until(lambda: not is_running(copy), seconds=3)
    assert is_running(keeper)


@pytest.mark.parametrize("setting", ["RESUME_MAX_MEMORY=1M", "SHORTCUTS_OFF=resume"])
@pytest.mark.tier("resume")
def test_nothing_waits_without_room_or_leave(project, setting):
    project.env.update([f"CUDAC_{setting}".split("=")])
    assert Builds(project).warm_up().compare() == set() and project.heads() == []


@pytest.mark.tier("resume")
def test_a_toolkit_can_be_copied_over_while_its_compilers_wait(project):
    root, toolkit = project.toolchain.bin.parent, project.top / "toolkit"
    shutil.copytree(
        root / "bin", toolkit / "bin", ignore=shutil.ignore_patterns("cuda-gdb*", "n[cs]*", "nv[dp]*", "compute*")
    )
    for other in set(root.iterdir()) - {root / "bin"}:
        (toolkit / other.name).symlink_to(other)
    project.toolchain.nvcc = str(toolkit / "bin/nvcc")
    project.env["PATH"] = f"{toolkit}/bin:{project.env['PATH']}"
    builds = Builds(project).warm_up()
    (old,) = [head["process"] for head in project.heads() if head["stage"] == "cudafe"]
    (toolkit / "bin/cudafe++").write_bytes((root / "bin/cudafe++").read_bytes() + b"\0")
    assert builds.compare() & FRONT_ENDS == {"cicc"}
    wait_until(lambda: not is_running(old))


@pytest.mark.tier("resume")
def test_a_waiting_compiler_leaves_when_its_control_group_is_short_of_memory(project):
    if project.run("unshare", "-m", "true", code=None).returncode:
        pytest.skip("may not make a mount namespace")
    builds, limit = Builds(project), 8 << 30
    project.write("group/memory.max", str(limit))
    project.write("group/memory.current", "0")
    twice = 'mount --bind group /sys/fs/cgroup && "$@" && echo "int more;" >> k.cu && "$@"'
    project.run("unshare", "-m", "sh", "-c", twice, "sh", CUDAC, "nvcc", "-ptx", "k.cu", *builds.flags)
    waiting = [head["process"] for head in project.heads()]
    assert waiting and all(map(is_running, waiting))
    project.write("group/memory.current", str(limit - (1 << 20)))
    wait_until(lambda: not any(map(is_running, waiting)), seconds=10)
