"""The setting `verify` runs plain nvcc too, and compares."""

import os

import pytest
from project import KERNEL

WARNS = "__global__ void k(int* p) { int unused; *p = 1; }\n"
NO_EXTERNAL_SYMBOL = "namespace { __global__ void k(int* p) { *p = 1; } int start = (k<<<1, 1>>>(nullptr), 0); }\n"


@pytest.fixture(autouse=True)
def verifying(request):
    for name in {"project", "any_toolchain"} & set(request.fixturenames):
        request.getfixturevalue(name).env["CUDAC_VERIFY"] = "1"


def test_a_miss_a_hit_and_a_failure_are_the_same(any_toolchain):
    project = any_toolchain
    project.write("k.cu", WARNS)
    for result in ("miss", "hit"):
        report = project.launch("-c", "-MD", "-Xptxas", "-v", "-arch=sm_80", "k.cu")
        assert (report.result, report["verified"]) == (result, "same")
        assert report.stderr.count("never referenced") == 1
    old = os.stat(project.dir / "k.o")
    project.edit("k.cu", "*p = 1", "*p = missing")
    assert project.launch("-c", "k.cu", code=None)["verified"] == "same"
    assert os.stat(project.dir / "k.o").st_mtime_ns == old.st_mtime_ns
    assert sorted(os.listdir(project.dir)) == ["k.cu", "k.d", "k.o"]
    assert (project.stats()["verified_same"], project.stats()["verified_different"]) == (3, 0)


def test_a_library_under_base_dir_is_the_same(project):
    project.env["CUDAC_CACHE_BASE_DIR"] = str(project.dir)
    project.write("inc/h.h", "const char* header = __FILE__;")
    source = project.write("src/k.cu", '#include "h.h"\n' + KERNEL)
    assert project.build(source, "-I", project.dir / "inc", "--flags", "-rdc=true")["verified"] == "same"
    assert (
        project.launch("-c", "-MD", source, "-optf", project.write("options", f"-I{project.dir}/inc"))["verified"]
        == "same"
    )


def test_a_random_module_id_is_no_difference(any_toolchain):
    project = any_toolchain
    project.write("k.cu", NO_EXTERNAL_SYMBOL)
    for _ in range(2):
        report = project.launch("-dc", "k.cu")
        assert report["verified"] == ("same" if project.toolchain.has_seed else None) and report.stderr == ""
        assert (
            "not verified: a source has a random module id" in report["cache"]["reason"]
        ) != project.toolchain.has_seed


@pytest.fixture
def lying_compiler(project):
    """It changes with a file that it reads behind the tracer's back, so the cache cannot know."""
    project.write(
        "hidden.c",
        """#include <stdio.h>
#include <unistd.h>
int main(int count, char** argv) {
    char flag[64] = "-D", *words[999] = {"gcc", flag};
    FILE* (*real_fopen)(const char*, const char*) = dlsym(dlopen("libc.so.6", RTLD_NOW), "fopen");
    fscanf(real_fopen("secret", "r"), "%60s", flag + 2);
    for (int i = 1; i < count; ++i) words[i + 1] = argv[i];
    return execvp("gcc", words);
}""",
    )
    project.run("gcc", "-include", "dlfcn.h", "hidden.c", "-o", "my-gcc")
    project.write("secret", "VALUE=1")
    return ["-ccbin", str(project.dir / "my-gcc")]


@pytest.mark.parametrize(
    "secret, code, difference",
    [
        ("VALUE=2", 0, "k.o differs"),
        ("VALUE=1/0", 0, "the messages differ"),
        ("OTHER", 2, "nvcc exits with 2 and cudac with 0"),
    ],
)
def test_a_stale_hit_is_caught_dropped_and_counted(project, lying_compiler, secret, code, difference):
    project.write("k.cu", "__global__ void k(int* p) { *p = VALUE; }")
    arguments = ["-c", "--no-compress", *lying_compiler, "k.cu"]
    unverified = {"CUDAC_VERIFY": "0"}
    project.launch(*arguments, env=unverified)
    stale = project.read("k.o")
    project.write("secret", secret)
    assert project.launch(*arguments, env=unverified).result == "hit"

    report = project.launch(*arguments, whole=True, code=code)
    assert report["verified"] == "different" and f"{difference}, from the stage preprocess k.cu" in report.stderr
    assert not (project.dir / "k.o").exists() if code else project.read("k.o") != stale
    assert project.stats()["verified_different"] == 1
    assert project.launch(*arguments, env=unverified, code=code).result == "miss"


@pytest.mark.parametrize("read_only", ["true", "false"])
def test_a_wrong_shared_entry_does_not_come_back(project, lying_compiler, read_only):
    project.env["CUDAC_CACHE_REMOTE"] = f"file://{project.top}/shared"
    project.write("k.c", "int answer(void) { return VALUE; }")
    arguments = ["k.c", "--flags", " ".join(lying_compiler)]
    project.build(*arguments)
    project.cudac("cache", "clear")
    project.write("secret", "VALUE=2")
    project.env["CUDAC_CACHE_REMOTE_READ_ONLY"] = read_only
    assert project.build(*arguments, whole=True)["verified"] == "different" and project.call("k.so") == 2
    if read_only == "false":
        project.cudac("cache", "clear")
    assert project.build(*arguments)["verified"] == "same" and project.call("k.so") == 2


def test_a_share_verifies_some_calls(project):
    project.write("k.c", "int x;")
    for _ in range(30):
        project.cudac("nvcc", "-c", "k.c", env={"CUDAC_VERIFY": "0.5"})
    assert 0 < project.stats()["verified_same"] < 30
    assert "from 0 to 1" in project.cudac("build", "k.c", "--set", "verify=2", code=2).stderr


@pytest.mark.parametrize(
    "source, arguments",
    [
        (KERNEL, "-cubin -G -o named.cubin"),
        (KERNEL, "-dlink -cubin -rdc=true -G -o named.cubin"),
        (KERNEL, "-c -Xcompiler=-mcpu=generic"),
        ('asm(".section .both, \\"awx\\"; .byte 1; .text"); int main() {}', "-o program"),
        (NO_EXTERNAL_SYMBOL, "-c -g"),
    ],
)
def test_outputs_and_messages_that_hold_a_name_a_seed_or_a_warning_are_the_same(project, source, arguments):
    project.write("k.cu", source)
    assert project.launch("k.cu", *arguments.split())["verified"] == "same"


def test_threads_in_a_variable_do_not_change_the_failure(project):
    project.write("k.cu", "__global__ void k() { missing(); }")
    arguments = ["-c", "k.cu", "-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=sm_90"]
    assert project.launch(*arguments, env={"NVCC_APPEND_FLAGS": "--threads 2"}, code=None)["verified"] == "same"


@pytest.mark.parametrize("source, flags", [("const char* at = __TIME__;", "-O1"), ("int x;", "-Xcompiler=-flto")])
def test_where_nvcc_differs_from_itself_there_is_no_alarm(project, source, flags):
    project.write("k.cu", source)
    report = project.launch("-c", "k.cu", flags)
    assert report["verified"] != "different" and report.stderr == ""
