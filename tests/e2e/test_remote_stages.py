"""Stages sent through remote.launcher."""

import contextlib
import json
import os
import shlex
import shutil
import signal

import pytest
import servers
from project import CUDAC, ROOT, descendants, tier, wait_until
from slurm import Cluster

SLOW = ROOT / "tests/benchmark/workloads/templates.cu"
EVERY_STAGE = {"CUDAC_REMOTE_MIN_STAGE_MS": "0"}


def sent(report):
    return {stage["kind"] for stage in report["stages"] if stage["where"] == "remote"}


@pytest.fixture
def cluster(project):
    tier("slurm")
    cluster = Cluster(project.top / "slurm")
    try:
        cluster.wait_until_idle()
        project.env["CUDAC_REMOTE_LAUNCHER"] = shlex.join([*cluster.prefix, "srun", "-Q", "-n1"])
        yield cluster
    finally:
        cluster.stop()


def test_a_worker_needs_neither_our_directory_nor_our_variables(project, expected):
    env = {"CUDAC_REMOTE_LAUNCHER": f"env -i -C / HOME={project.top}/elsewhere"}
    report = project.build("k.cu", env={**env, **EVERY_STAGE})
    assert report["outputs"] == expected and sent(report) == {"cudafe", "cicc", "ptxas", "host_compile"}
    assert project.build("k.cu").result == "hit"
    assert not sent(project.build("k.cu", "--no-cache", env={**env, "CUDAC_REMOTE_MIN_STAGE_MS": "60000"}))


@pytest.mark.parametrize(
    "script, message",
    [
        ("echo no nodes >&2; exit 1", "no nodes"),
        ("exec sleep 60", "no sign of the job"),
        ('"$@" | head -c 100', "cut short"),
        (
            """exec unshare -m sh -c 'mount --bind /bin/true "$TOOLS/cudafe++" && exec "$@"' - "$@" """,
            "cudafe++ differs",
        ),
    ],
)
def test_whatever_goes_wrong_the_stage_runs_here(project, expected, script, message):
    if "unshare" in script and project.run("unshare", "-m", "true", code=None).returncode:
        pytest.skip("may not make a mount namespace")
    timeout = "1" if "sleep" in script else "30"
    project.env["TOOLS"] = str(project.toolchain.bin)
    report = project.build(
        "k.cu", env={"CUDAC_REMOTE_LAUNCHER": project.script("launcher", script), "CUDAC_REMOTE_TIMEOUT": timeout}
    )
    assert report["outputs"] == expected and message in report.stderr and "cudafe" not in sent(report)


@pytest.mark.real_headers
def test_a_compile_error_is_reported_as_ever(project):
    project.write("k.cu", "int x = y;")
    (error, _) = project.build("k.cu", env={"CUDAC_REMOTE_LAUNCHER": "env"}, code=1)["diagnostics"]
    assert error["message"] == 'identifier "y" is undefined'


def test_slurm_gives_the_local_result(project, expected, cluster):
    report = project.build("k.cu", env=EVERY_STAGE)
    assert report["outputs"] == expected and sent(report) == {"cudafe", "cicc", "ptxas", "host_compile"}


def node_running_cicc(cluster):
    """slurmstepd leaves its parent, so a job is found by the configuration file in its variables."""
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError), open(f"/proc/{pid}/environ") as environ, open(f"/proc/{pid}/comm") as name:
            variables = environ.read().split("\0") if name.read() == "cudac\n" else []
            if cluster.prefix[-1] in variables and "cicc" in descendants(pid).values():
                return cluster.nodes["SLURMD_NODENAME=two" in variables], int(pid)
    return None


@pytest.mark.real_headers
def test_a_node_dies_in_mid_build(project, cluster):
    expected = project.build(SLOW, "--no-cache", env={"CUDAC_REMOTE_LAUNCHER": ""})["outputs"]
    build = project.start(CUDAC, "build", SLOW, "--report", "-", "--set", "remote.timeout=4")
    node, worker = wait_until(lambda: node_running_cicc(cluster))
    with open(f"/proc/{worker}/stat") as stat:
        step_daemon = int(stat.read().rpartition(")")[2].split()[1])
    # An orphan's parent is init, whose descendants are every process of the machine.
    with open(f"/proc/{step_daemon}/comm") as name:
        assert name.read() == "slurmstepd\n"
    for pid in (node.pid, step_daemon, *descendants(step_daemon)):
        os.kill(pid, signal.SIGKILL)
    report = json.loads(build.communicate()[0])
    assert report["outputs"] == expected and "cicc" not in sent(report)


@pytest.mark.real_headers
def test_ctrl_c_cancels_the_jobs(project, cluster):
    build = project.start(CUDAC, "build", SLOW, "--arch", "80,86,90")
    wait_until(lambda: node_running_cicc(cluster))
    build.send_signal(signal.SIGINT)
    assert build.wait() == -signal.SIGINT
    wait_until(lambda: not cluster.ask("squeue", "-h", "-t", "running,pending"), 3)


def test_stages_share_a_node_inside_an_allocation(project, expected, cluster):
    """Each of the first two stages waits until the other has started."""
    meet = f"touch {project.top}/step$SLURM_STEP_ID; until [ -e {project.top}/step0 -a -e {project.top}/step1 ]; do sleep 0.1; done"
    env = {"CUDAC_REMOTE_LAUNCHER": "srun -Q -n1 " + project.script("meet", meet + '\nexec "$@"'), **EVERY_STAGE}
    result = project.run(
        *cluster.prefix, "salloc", "-Q", "-N1", "-n2", CUDAC, "build", "k.cu", "--report", "-", env=env
    )
    report = json.loads(result.stdout)
    assert report["outputs"] == expected and {"cudafe", "cicc"} <= sent(report) and "warning" not in result.stderr


@pytest.mark.real_headers
def test_ssh_with_a_banner_a_greeting_and_a_space_in_the_workers_path(project, expected):
    (project.top / "my tools").mkdir()
    worker = shutil.copy(CUDAC, project.top / "my tools")
    with servers.sshd(project.top / "sshd") as ssh:
        project.env.update(CUDAC_REMOTE_LAUNCHER=ssh, CUDAC_REMOTE_WORKER=worker)
        report = project.build("k.cu", "--no-cache")
        assert report["outputs"] == expected and "cicc" in sent(report) and not report["diagnostics"]
        missing = project.build("k.cu", "--no-cache", env={"CUDAC_REMOTE_WORKER": "/no/cudac"})
        assert "/no/cudac: No such file" in missing.stderr
