"""cudac.exe under Wine, with a stand-in nvcc.exe; and with the real one, if TEST_WINDOWS_NVCC names it."""

import hashlib
import json
import os
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from project import BUILD, Project, need, tier, wait_until

pytestmark = pytest.mark.xdist_group("wine")
EXE = Path(os.environ.get("TEST_WINDOWS_BUILD_DIR", f"{BUILD}-windows")) / "cudac.exe"
AWKWARD = ["a b", 'say "hi"', "C:\\dir\\", 'back\\"slash', "\\\\server\\share", "a&b|c^d<e>", "x,y", "é", "жук 猫"]


def on_drive(path):
    return "Z:" + str(path).replace("/", "\\")


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    tier("windows")
    if not EXE.exists():
        pytest.skip(f"{EXE} has not been built")
    top = tmp_path_factory.mktemp("wine")
    variables = {"WINEPREFIX": str(top / "prefix"), "WINEDEBUG": "-all", "LC_ALL": "C.UTF-8", "TMPDIR": str(top)}
    (top / "prefix").mkdir()
    source = Path(__file__).with_name("fake_nvcc.cpp")
    compiler = need("x86_64-w64-mingw32-g++-posix")
    subprocess.run([compiler, "-std=c++20", "-municode", "-static", source, "-o", top / "fake.exe"], check=True)
    # Wine's services would keep a pipe of ours open for good.
    quiet = {"env": {**os.environ, **variables}, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run([need("wineserver"), "--persistent"], check=True, **quiet)
    subprocess.run(["wineboot", "--init"], check=True, **quiet)
    yield top, variables
    subprocess.run(["wineserver", "--kill"], **quiet)


class WindowsProject(Project):
    def __init__(self, top, wine_top, variables):
        super().__init__(top)
        self.fake, self.toolkit = wine_top / "fake.exe", top / "CUDA ü" / "v13.0"
        (self.toolkit / "bin").mkdir(parents=True)
        shutil.copy(self.fake, self.toolkit / "bin/nvcc.exe")
        self.temporary = next(wine_top.glob("prefix/drive_c/users/*/Temp"))
        self.env.update(variables, CUDA_PATH=on_drive(self.toolkit), FAKE_LOG=on_drive(top / "log"))
        self.write("k.cu", "")

    def cudac(self, *arguments, **options):
        return self.run("wine", EXE, *arguments, **options)

    def build(self, *arguments, **options):
        return super().build(*arguments, whole=True, **options)

    def calls(self):
        log = self.top / "log"
        return [line.split("\t")[:-1] for line in log.read_text("utf-16-le").splitlines()] if log.exists() else []


@pytest.fixture
def windows(wine, tmp_path):
    return WindowsProject(tmp_path, *wine)


def test_the_main_job(windows):
    result = windows.cudac("build", "k.cu", "--libs", "cublas")
    report = windows.checked(windows.read("k.dll.json"), result.stderr, whole=True)
    (call,) = windows.calls()
    assert {"-shared", "/Zi,/MD", "/DEBUG", "k.cu", "-lcublas"} <= set(call) and "--no-device-link" not in call
    assert report["toolkit"]["version"] == "13.0" and "Windows" in report["fallback"]
    digest = "sha256:" + hashlib.sha256(windows.fake.read_bytes()).hexdigest()
    assert [(each["path"], each["digest"]) for each in report["outputs"]] == [("k.dll", digest)]
    assert sorted(os.listdir(windows.dir)) == ["k.cu", "k.dll", "k.dll.json", "k.lib"]
    assert not os.listdir(windows.temporary)
    assert "1 call" in windows.cudac("report", "k.dll.json").stdout


def test_paths_arrive_intact(windows):
    folder = "жук é\\a&b (x)"
    windows.write(folder.replace("\\", "/") + "/猫 1.cu", "")
    long = "\\".join(["a long name" * 5] * 6)
    (windows.dir / long.replace("\\", "/")).mkdir(parents=True)
    flags = "-IC:\\flags\\inc -Xcompiler /FdC:\\pdb\\k.pdb /wd4819"
    windows.build(f"{folder}\\猫 1.cu", "-I", "C:\\my inc\\", "--flags", flags, "-o", f"{long}\\猫.dll")
    wanted = {f"{folder}\\猫 1.cu", '-I"C:\\my inc/"', '-I"C:\\flags\\inc"', "/FdC:\\pdb\\k.pdb,/wd4819,/Zi,/MD"}
    assert wanted <= set(windows.calls()[0])
    assert windows.read(long.replace("\\", "/") + "/猫.dll")


def test_the_launcher_passes_any_word_and_exit_code(windows):
    words = [*AWKWARD, "", "%OS%"]
    result = windows.cudac("nvcc", *words, env={"FAKE_MOOD": "fail"}, code=2)
    assert windows.calls() == [words] and "C2065" in result.stdout and result.stderr == ""


def test_a_line_past_the_limit_arrives_in_order(windows):
    macros = [f"-DMACRO_{n}=é{n}" for n in range(5000)]
    macros[2500] = "-DOUTSIDE_THE_CODE_PAGE=猫"
    windows.write("cudac.ini", f"[nvcc]\nflags = {' '.join(macros)}")
    windows.build("k.cu")
    assert [word for word in windows.calls()[0] if word.startswith("-D")] == macros
    windows.write("cudac.ini", f"[nvcc]\nflags = {' '.join(macros).replace('é', '猫')}")
    assert "limit of 32766 characters" in windows.cudac("build", "k.cu", code=1).stderr


def test_what_cmd_would_expand_is_refused(windows):
    windows.write("%OS%.cu", "")
    assert "Rename it" in windows.cudac("build", "%OS%.cu", code=1).stderr
    assert "shell" in windows.cudac("build", "k.cu", "--flags", "-Xptxas '-v&echo'", code=2).stderr
    assert "Rename it" in windows.cudac("build", "k.cu", "-o", "50%.dll", code=1).stderr
    assert windows.calls() == []


def test_an_import_library_never_replaces_an_input(windows):
    windows.write("k.lib", "mine")
    assert "one of the sources" in windows.cudac("build", "k.cu", "--flags", "k.LIB", code=2).stderr
    assert windows.read("k.lib") == b"mine" and not (windows.dir / "k.dll").exists()


def test_msvc_flags_replace_the_defaults_and_reach_clangd_as_its_own(windows):
    report = windows.build("k.cu", "--flags", "/MTd /DA=1", "--compile-commands", "db.json")
    assert report["flags"]["host"] == ["/MTd", "/DA=1", "/Zi"]
    arguments = json.loads(windows.read("db.json"))[0]["arguments"]
    assert "-DA=1" in arguments and "/Zi" not in arguments


def test_the_dry_run_can_be_pasted_into_cmd(windows):
    line = windows.cudac("build", "k.cu", "-I", "C:\\R&D", "--dry-run").stdout
    windows.write("paste.bat", f"{on_drive(windows.fake)} {line[line.index('-shared') :]}")
    windows.run("wine", "cmd", "/c", "paste.bat")
    assert '-I"C:\\R&D"' in windows.calls()[-1]


def test_a_failure_is_read_and_leaves_the_old_output(windows):
    windows.write("k.dll", "old")
    report = windows.build("k.cu", env={"FAKE_MOOD": "fail"}, code=1)
    assert [(each["file"], each["line"], each["code"]) for each in report["diagnostics"]] == [
        ("C:\\a b\\k.cu", 3, "C2065")
    ]
    assert windows.read("k.dll") == b"old"
    windows.write("report.json", json.dumps(report))
    assert "file:///C:/a%20b/k.cu" in windows.cudac("report", "report.json", "--format", "sarif").stdout


def stand_ins_of(windows):
    def is_one(process):
        try:
            is_ours = windows.env["FAKE_LOG"].encode() in (process / "environ").read_bytes()
            return is_ours and (process / "comm").read_text().strip() in ("nvcc.exe", "child")
        except OSError:
            return False

    return [process for process in Path("/proc").glob("[0-9]*") if is_one(process)]


@pytest.mark.parametrize("command", [("build", "k.cu"), ("nvcc", "-c", "k.cu")])
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_ctrl_c_stops_the_children(windows, command, how):
    """Wine turns SIGINT into a Ctrl-C event, here for cudac alone."""
    before = os.listdir(windows.temporary)
    process = windows.start("wine", EXE, *command, env={"FAKE_MOOD": "hang"})
    wait_until(lambda: len(windows.calls()) == 2 and len(stand_ins_of(windows)) == 2)
    process.send_signal(how)
    assert process.wait(30) != 0
    wait_until(lambda: not stand_ins_of(windows), 20)
    assert os.listdir(windows.dir) == ["k.cu"]
    is_killed_build = how == signal.SIGKILL and command[0] == "build"
    assert (os.listdir(windows.temporary) != before) == is_killed_build, "only a killed build leaves its files"


def test_settings(windows):
    windows.write("ж/one.ini", "[nvcc]\nfastmath = True")
    (windows.dir / "cudac.ini").write_text("[cache]\r\ndir = C:\\é\\cache\r\n", "utf-16")
    del windows.env["CUDAC_CACHE_DIR"]
    env = {"THEANORC": f"C:\\none;{on_drive(windows.dir)}\\ж\\one.ini", "cudac_jobs": "3", "CUDAC_REPORT_DIR": "~\\r"}
    settings = json.loads(windows.cudac("config", "--json", env=env, cwd="ж").stdout)
    assert [settings[key]["value"] for key in ("nvcc.fastmath", "cache.dir", "jobs")] == [True, "C:/é/cache", 3]
    assert settings["report.dir"]["value"].startswith("C:\\users")


def test_doctor(windows):
    checks = {each["name"]: each for each in json.loads(windows.cudac("doctor", "--json").stdout)["checks"]}
    assert [checks[name]["status"] for name in ("toolkit", "build", "cache")] == ["ok", "ok", "skipped"]
    assert "CUDA ü" in checks["toolkit"]["detail"]
    shutil.copy(windows.fake, windows.dir / "nvcc.exe")
    assert "no nvcc" in windows.cudac("doctor", env={"CUDA_PATH": "", "WINEPATH": "C:\\none;;"}, code=1).stdout


def test_nvcc_is_found_on_path_behind_a_copy_of_cudac(windows):
    (windows.dir / "shim").mkdir()
    shutil.copy(EXE, windows.dir / "shim/NVCC.EXE")
    env = {"CUDA_PATH": "", "WINEPATH": f"{on_drive(windows.dir)}\\shim;{on_drive(windows.toolkit)}\\bin"}
    windows.run("wine", "shim/NVCC.EXE", "-c", "k.cu", env=env)
    assert windows.calls() == [["-c", "k.cu"]]


def test_run_and_modules(windows):
    windows.cudac("run", "k.cu", "-o", "app", "--", *AWKWARD)
    assert windows.calls()[-1] == AWKWARD
    modules = ["--set", "compiledir=modules"]
    windows.build("k.cu", "--module", "--name", "a", *modules)
    windows.build("k.cu", "--libs", "a", *modules)
    assert windows.read("modules/a/a.lib") and '-L"modules/a"' in windows.calls()[-1]


@pytest.mark.parametrize("padding", [0, 3000])
def test_text_reaches_the_host_compiler_through_the_real_nvcc(windows, padding):
    nvcc = os.environ.get("TEST_WINDOWS_NVCC") or pytest.skip("TEST_WINDOWS_NVCC names no nvcc.exe")
    (windows.dir / "VC/bin").mkdir(parents=True)
    shutil.copy(windows.fake, windows.dir / "VC/bin/cl.exe")
    windows.write("k é.cpp", "")
    windows.write("cudac.ini", "[nvcc]\nflags = " + " ".join(f"-DPADDING_{n}" for n in range(padding)))
    macros = [f"M{n}={text}" for n, text in enumerate(AWKWARD[:-1])]
    host = [f"/x{text}" for text in AWKWARD[:-1]]
    arguments = [word for macro in macros for word in ("-D", macro)] + ["-I", "C:\\a b\\", "-I", "C:\\c,d"]
    env = {"CUDA_PATH": on_drive(Path(nvcc).parents[1]), "WINEPATH": on_drive(windows.dir / "VC/bin")}
    windows.build("k é.cpp", "--kind", "object", *arguments, "--flags", shlex.join(["--use-local-env", *host]), env=env)
    arrived = windows.calls()[-1]
    assert {*macros, *host, "-IC:/a b/", "-IC:/c,d"} <= set(arrived)
    assert sum(word.startswith("PADDING_") for word in arrived) == padding
