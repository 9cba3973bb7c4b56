"""Set-ups in which a cache, or a driver that runs nvcc's stages itself, could give another result than nvcc."""

import re
import shutil

import pytest
from project import CUDAC, HEAVY, KERNEL, ROOT, need

ANSWER = 'extern "C" int answer() { return VALUE; }\n'


def answer(project, *arguments, **options):
    project.build(*arguments, **options)
    return project.call("k.so")


@pytest.mark.tier("differential")
def test_removing_a_hint_that_code_is_unreachable_changes_the_ptx(project):
    project.env["CUDAC_JOBS"] = "16"
    hint = "if (n != 8) __builtin_unreachable();"
    project.write(
        "k.cu", f"{HEAVY}__global__ void quarter(int* x, int n) {{ {hint} *x = n / 4; }}\nint f() {{ return 1; }}"
    )
    arguments = ["-c", "-arch=compute_90", "k.cu"]
    project.launch(*arguments)
    project.edit("k.cu", hint, "")
    project.launch(*arguments)
    project.nvcc_with_our_names(*arguments, "-o", "theirs.o")
    assert project.read("k.o") == project.read("theirs.o")


def test_results_of_release_0_1_0_open_but_are_not_used(project):
    """0.1.0 made these entries for this very call, with nvcc 13.0 in its usual place."""
    shutil.copytree(ROOT / "tests/data/format-1/cache", project.cache, dirs_exist_ok=True)
    assert "source k.c" in project.cudac("cache", "list").stdout
    project.cudac("cache", "verify")
    project.write("k.c", "int x;\n")
    env = {
        "CUDAC_CACHE_BASE_DIR": str(project.dir),
        "CUDAC_CACHE_REMOTE": f"file://{project.cache}",
        "CUDAC_LOG_FILE": "log",
    }
    old_keys = {entry.name[:16] for entry in project.entries()}
    assert project.launch("-c", "k.c", env=env).result == "miss"
    asked = set(re.findall(r"key (\w{16})", project.read("log").decode()))
    assert asked and not asked & old_keys


class TestWhichFileAPathNames:
    def test_an_include_link_that_equalled_another_directory(self, project):
        project.write("installed/v.h", "#define VALUE 1")
        project.write("dev/v.h", "#define VALUE 2")
        project.write("k.cpp", "#include <v.h>\n" + ANSWER)
        for target, value in (("installed", 1), ("dev", 2)):
            project.run("ln", "-sfn", target, "third_party")
            assert answer(project, "k.cpp", "-Ithird_party", "--flags", "-isystem installed") == value

    @pytest.mark.parametrize("change", ["ln -sfn b long-current", "cd a && mv h.h i.h && ln -s i.h h.h"])
    def test_the_depfile_follows_a_system_link_to_equal_content(self, project, change):
        for name in ("a/h.h", "b/h.h"):
            project.write(name, "int h;")
        (project.dir / "long-current").symlink_to("a")
        project.write("k.cpp", "#include <h.h>")
        arguments = ["-c", "-MD", "k.cpp", "-isystem", project.dir / "long-current"]
        project.launch(*arguments)
        before = project.read("k.d")
        project.run("sh", "-c", change)
        project.launch(*arguments)
        project.nvcc(*arguments, "-MF", "theirs.d")
        assert project.read("k.d") == project.read("theirs.d") != before

    def test_headers_through_proc(self, project):
        project.write("k.cpp", "#include <h.h>\n" + ANSWER)
        for value in (1, 2):
            project.write("inc/h.h", f"#define VALUE {value}")
            assert answer(project, "k.cpp", "-I/proc/self/cwd/inc") == value
            assert project.build("k.cpp", "-I/proc/self/cwd/inc").result == "hit"

    def test_two_images_with_pinned_dates(self, project):
        project.write("k.cpp", "#include <h.h>\n" + ANSWER)
        (project.dir / "mnt").mkdir()
        stamps = set()
        for value in (1, 2):
            project.write("tree/h.h", f"#define VALUE {value}")
            project.run(need("mkfs.ext4"), "-qF", "-d", "tree", "image", "2M")
            for field in ("mtime", "ctime"):
                project.run(need("debugfs"), "-w", "-R", f"set_inode_field h.h {field} @1000", "image")
            if project.run("mount", "-o", "loop,ro", "image", "mnt", code=None).returncode:
                pytest.skip("may not mount an image")
            try:
                stamps.add(project.run("stat", "-c", "%i %s %y %z", "mnt/h.h").stdout)
                assert answer(project, "k.cpp", "-Imnt") == value
                assert project.build("k.cpp", "-Imnt").result == "hit"
            finally:
                project.run("umount", "mnt")
        assert len(stamps) == 1


class TestHostCompilerWrappers:
    @pytest.fixture(autouse=True)
    def source(self, project):
        project.write("k.cpp", ANSWER)

    @pytest.mark.parametrize("tool", ["readlink", "realpath"])
    def test_one_that_follows_a_link(self, project, tool):
        compiler = project.script("my-g++", f'exec g++ -DVALUE=$(basename $({tool} chosen)) "$@"')
        for value in (1, 2):
            project.run("sh", "-c", f"mkdir {value}; ln -sfn {value} chosen")
            assert answer(project, "k.cpp", "--flags", f"-ccbin {compiler}") == value
            assert project.build("k.cpp", "--flags", f"-ccbin {compiler}").result == "hit"

    def test_one_on_path_that_becomes_executable(self, project):
        project.env["PATH"] = f"{project.dir}/bin:{project.env['PATH']}"
        project.write("k.cpp", "#ifndef VALUE\n#define VALUE 1\n#endif\n" + ANSWER)
        wrapper = project.write("bin/gcc", f'#!/bin/sh\nexec {shutil.which("gcc")} -DVALUE=2 "$@"\n')
        assert answer(project, "k.cpp") == 1
        wrapper.chmod(0o755)
        assert answer(project, "k.cpp") == 2

    @pytest.mark.parametrize("script, variable", [(". ./site.sh", "SITE_VALUE"), ("value=${HOME##*/}", "HOME")])
    def test_one_that_uses_a_variable(self, project, script, variable):
        project.write("site.sh", "value=${SITE_VALUE##*/}")
        compiler = project.script("my-g++", f'{script}\nexec g++ -DVALUE=$value "$@"')
        for value in (1, 2):
            assert (
                answer(project, "k.cpp", "--flags", f"-ccbin {compiler}", env={variable: f"{project.top}/{value}"})
                == value
            )

    @pytest.mark.parametrize(
        "value, variable",
        [("$(awk -f f.awk)", "SITE"), ('"$(case $PATH in *:2) echo 2;; *) echo 1;; esac)"', "PATH")],
    )
    def test_one_that_uses_a_variable_in_a_roundabout_way(self, project, value, variable):
        project.write("f.awk", 'BEGIN { print ENVIRON["SITE"] }')
        wrapper = project.script("my-gcc", f'exec gcc -DVALUE={value} "$@"')
        for number in (1, 2):
            env = {variable: f"{project.env['PATH']}:{number}" if variable == "PATH" else str(number)}
            assert answer(project, "k.cpp", "--flags", f"-ccbin {wrapper}", env=env) == number

    def test_one_that_stamps_the_link_with_the_time(self, project):
        stamp = 'case "$*" in *-shared*) set -- "$@" -Wl,--defsym=BUILT=$(date +%s%N);; esac'
        wrapper = project.script("my-gcc", f'{stamp}; exec gcc -DVALUE=1 "$@"')
        libraries = set()
        for _ in range(2):
            project.launch("-shared", "-ccbin", wrapper, "k.cpp", "-o", "k.so")
            libraries.add(project.read("k.so"))
        assert len(libraries) == 2

    @pytest.mark.parametrize("number", [200, 237])
    def test_one_that_opens_a_file_at_a_high_descriptor(self, project, number):
        wrapper = project.write("my-gcc", f'#!/bin/bash\n( gcc -DVALUE=1 "$@"; exit $? ) {number}>>lock\n')
        wrapper.chmod(0o755)
        project.launch("-c", "-ccbin", wrapper, "k.cpp")
        assert project.read("lock") == b""


class TestWrappersInNvccsPlace:
    def wrap(self, project, script):
        project.script("bin/nvcc", script.replace("NVCC", project.toolchain.nvcc))
        project.env["PATH"] = f"{project.dir}/bin:{project.env['PATH']}"

    def test_a_second_step_runs_although_an_old_object_exists(self, project):
        self.wrap(project, 'NVCC "$@" && objcopy --add-symbol marked=0 k.o')
        project.write("k.cpp", "int x;")
        project.nvcc("-c", "k.cpp")
        for _ in range(2):
            assert "more after nvcc" in project.launch("-c", "k.cpp", whole=True)["fallback"]
            assert project.run("nm", "k.o").stdout.count("marked") == 1

    def test_one_that_reads_a_file_of_the_kernels_still_builds(self, project):
        self.wrap(project, 'read cores < /sys/devices/system/cpu/online\nexec NVCC "$@"')
        project.write("k.cpp", "int x;")
        project.launch("-c", "k.cpp")
        assert " x" in project.run("nm", "k.o").stdout

    def test_work_in_the_background_counts_too(self, project):
        """The job waits for nvcc to ask the host compiler about itself, which then waits for the job."""
        project.run("mkfifo", "go")
        self.wrap(project, 'exec 8<>go; (read _ <&8; : > marked) >/dev/null 2>&1 &\nexec NVCC "$@"')
        compiler = project.script("my-gcc", 'echo 1<>go; until [ -e marked ]; do sleep 0.01; done\nexec gcc "$@"')
        project.write("k.cpp", "int x;")
        assert "more after nvcc" in project.launch("-c", "k.cpp", "-ccbin", compiler, whole=True)["fallback"]

    @pytest.mark.parametrize("how", ["exec ", ""])
    @pytest.mark.parametrize("deed", ['first="$1"', ": >> lock", "./static"])
    def test_it_is_not_blamed_for_what_the_host_compiler_does(self, project, how, deed):
        self.wrap(project, f'{how}NVCC "$@"')
        project.write("static.c", "int main(void) { return 0; }")
        project.run("gcc", "-static", "static.c", "-o", "static")
        project.write("k.cpp", "int x;")
        compiler = project.script("my-gcc", f'{deed}\nexec gcc "$@"')
        assert "host_compile" in project.launch("-c", "k.cpp", "-ccbin", compiler).kinds("ran")

    def test_what_it_prints_is_shown(self, project):
        self.wrap(project, 'echo "building $*"; exec NVCC "$@"')
        project.write("k.cpp", "int x;")
        assert project.launch("-c", "k.cpp", whole=True).stdout == "building -c k.cpp\n"

    @pytest.mark.parametrize("how", ["exec ", ""])
    def test_its_variables_reach_the_stages(self, project, how):
        self.wrap(project, f'export CPATH={project.dir}/inc\n{how}NVCC "$@"')
        project.write("inc/h.h", "")
        project.write("k.cpp", "#include <h.h>")
        assert [project.launch("-c", "k.cpp").result for _ in range(2)] == ["miss", "hit"]

    @pytest.mark.parametrize("now", ["$(date +%s%N)", "$(bash -c 'echo ${EPOCHREALTIME/./}')"])
    def test_one_that_passes_the_time(self, project, now):
        self.wrap(project, f'exec NVCC -DNOW={now} "$@"')
        project.write("k.cpp", "long now = NOW;")
        assert [project.launch("-c", "k.cpp").result for _ in range(2)] == ["miss", "miss"]

    def test_one_that_looks_at_its_first_argument(self, project):
        self.wrap(project, '[ "$1" = -c ] && exec NVCC -DCOMPILING "$@"; exec NVCC "$@"')
        project.write("k.cpp", "#ifndef COMPILING\n#error\n#endif")
        assert "by their position" in project.launch("-c", "k.cpp", whole=True)["fallback"]

    def test_its_umask_reaches_the_output(self, project):
        self.wrap(project, 'umask 077; exec NVCC "$@"')
        project.write("k.cpp", "int x;")
        project.launch("-c", "k.cpp", whole=True)
        assert (project.dir / "k.o").stat().st_mode & 0o777 == 0o600

    def test_it_gets_to_see_a_failure(self, project):
        self.wrap(project, 'NVCC "$@" || NVCC -DMENDED "$@"')
        project.write("k.cpp", "#ifndef MENDED\n#error\n#endif")
        project.launch("-c", "k.cpp", whole=True)


class TestFlagsThatReachNvccAnotherWay:
    @pytest.fixture(params=["file", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"])
    def indirect(self, request, project):
        """Gives nvcc the flags behind cudac's back, and returns the arguments for that."""

        def give(flags):
            if request.param == "file":
                return ["--flags", f"--options-file {project.write('options', flags)}"]
            project.env[request.param] = flags
            return []

        return give

    def test_an_architecture_and_an_optimisation_level_win(self, project, indirect):
        project.write("k.cu", KERNEL)
        report = project.build("k.cu", "--dry-run", *indirect("-arch=sm_80 -O1"), env=project.fake_gpus(90))
        assert report["architectures"] == ["sm_80", "compute_80"] and "-O3" not in report["command"]

    def test_an_object_gets_its_device_link(self, project, indirect):
        project.write("part.cu", "__global__ void part(int* p) { *p = 2; }")
        project.nvcc("-dc", "part.cu")
        project.write("main.cpp", "int main() {}")
        project.build("main.cpp", "--kind", "executable", *indirect("part.o"))
        project.run("./main")

    def test_clangd_gets_the_macros_and_directories(self, project, indirect):
        project.write("k.cu", KERNEL)
        project.build("k.cu", "--dry-run", "--compile-commands", "db.json", *indirect("-I inc -DN=2"))
        assert b'"-Iinc"' in project.read("db.json") and b'"-DN=2"' in project.read("db.json")


@pytest.mark.parametrize(
    "flags",
    [
        "-Wl,--no-as-needed -lplugin -Wl,--as-needed -lother",
        "-Wl,--as-needed,--push-state,--no-as-needed -lplugin -Wl,--pop-state -lother",
        "-Xlinker --no-as-needed lib/libplugin.so -Xlinker --as-needed -lother",
        "-Wl,--no-as-needed -l plugin -Wl,--as-needed,--push-state,-Bstatic -lother -Wl,--pop-state",
    ],
)
def test_libraries_keep_their_place_among_the_linkers_flags(project, flags):
    project.write("k.c", "int answer(void) { return 42; }")
    project.run(
        "sh",
        "-c",
        "mkdir lib; cd lib; echo 'int x;' > x.c; gcc -c x.c; ar cr libother.a x.o; gcc -shared x.o -o libplugin.so; cp libplugin.so libother.so",
    )
    project.build("k.c", "-Llib", "--flags", flags)
    libraries = project.run("ldd", project.dir / "k.so", cwd="..").stdout
    assert str(project.dir / "lib/libplugin.so") in libraries and "libother" not in libraries


@pytest.mark.parametrize("mode", ["-MD", "-MMD"])
def test_depfiles_name_the_files_of_line_markers_as_nvcc_does(any_toolchain, mode):
    project = any_toolchain
    project.write("s.h", '#pragma GCC system_header\n#line 1 "in-system.tpl"\nint s;\n')
    markers = [
        '#line 1 "one.tpl"',
        '#line 5 "five.tpl"',
        '# 1 "mark.tpl"',
        '# 7 "entered.tpl" 1',
        '# 1 "system.tpl" 3',
        '# 1 "a b.tpl"',
        '#include "s.h"',
    ]
    project.write("k.cpp", "".join(f"{marker}\nint v{number};\n" for number, marker in enumerate(markers)))
    project.launch("-c", "-g", mode, "-MP", "k.cpp")
    project.nvcc("-c", "-g", mode, "-MP", "k.cpp", "-MF", "theirs.d")
    assert project.read("k.d") == project.read("theirs.d") and b"one.tpl" in project.read("k.d")


def test_make_reads_a_depfile_with_colons_and_semicolons(project):
    headers = ["a:b.h", "c;d.h"]
    for name in headers:
        project.write(name, "")
    project.write("k.cpp", "".join(f'#include "{name}"\n' for name in headers))
    project.build("k.cpp", "--depfile", "k.d")
    project.write("Makefile", "k.so:\n\t@true\ninclude k.d\n")
    project.run("make", "-q")
    for name in headers:
        project.run("make", "-q", "-W", name, code=1)


def test_pytorch_gets_the_nvcc_of_cuda_home(project):
    project.script("home/bin/nvcc", f'exec {project.toolchain.nvcc} "$@"')
    project.write("k.cpp", "int x;")
    env = {"CUDA_HOME": str(project.dir / "home")}
    assert project.launch("-c", "k.cpp", env=env)["toolkit"]["nvcc"] == project.toolchain.nvcc
    env["PYTORCH_NVCC"] = "cudac nvcc"
    assert project.launch("-c", "k.cpp", env={**env, "MAKELEVEL": "1"})["toolkit"]["nvcc"] == project.toolchain.nvcc
    for more in ({}, {"MAKELEVEL": "1"}):
        report = project.launch("-c", "k.cpp", "-DTORCH_EXTENSION_NAME=k", env={**env, **more})
        assert report["toolkit"]["nvcc"] == str(project.dir / "home/bin/nvcc")


@pytest.mark.parametrize("text, flags", [("", "-include /dev/stdin"), ('#include "/dev/stdin"', "")])
def test_standard_input_reaches_the_tools(project, text, flags):
    project.write("k.cpp", f"{text}\n#ifndef GIVEN\n#error\n#endif")
    project.run("sh", "-c", f"echo '#define GIVEN' | {CUDAC} nvcc -c k.cpp {flags}")


def test_a_constructors_default_line_follows_a_kernel_edit(project):
    here = "struct Here { static constexpr int none = 0; int line; Here(int l = __builtin_LINE()) : line(l) {} };"
    project.write("k.cu", f"{here}\nint line(Here h = {{}});\n{KERNEL}int f() {{ return line(); }}\n")
    project.launch("-c", "k.cu")
    project.edit("k.cu", "1.0f;", "1.0f;\n\n")
    project.launch("-c", "k.cu")
    project.nvcc_with_our_names("-c", "k.cu", "-o", "theirs.o")
    assert project.read("k.o") == project.read("theirs.o")
