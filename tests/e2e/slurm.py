"""Real Slurm with two nodes. It listens on every address with no authentication, so it gets a network of its own."""

import os
import subprocess

import pytest
from project import need, wait_until

CONFIGURATION = """ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
StateSaveLocation={top}/state
SlurmdSpoolDir={top}/spool-%n
SlurmctldPidFile={top}/controller.pid
SlurmdPidFile={top}/%n.pid
MailProg=/bin/true
NodeName=one NodeHostname=localhost NodeAddr=127.0.0.1 Port=17001 CPUs=2
NodeName=two NodeHostname=localhost NodeAddr=127.0.0.1 Port=17002 CPUs=2
PartitionName=all Nodes=one,two Default=YES State=UP
"""


class Cluster:
    def __init__(self, top):
        programs = {name: need(name) for name in ("slurmctld", "slurmd", "srun", "ip", "nsenter")}
        if os.geteuid() != 0 or subprocess.run(["unshare", "-n", "true"], capture_output=True).returncode:
            pytest.skip("Slurm needs root and a network namespace")
        top.mkdir()
        (top / "slurm.conf").write_text(CONFIGURATION.format(top=top))
        setup = f"{programs['ip']} link set lo up && {programs['ip']} addr add 127.0.0.2/8 dev lo && echo up && exec sleep infinity"
        self.network = subprocess.Popen(["unshare", "-n", "sh", "-c", setup], stdout=subprocess.PIPE)
        assert self.network.stdout.readline() == b"up\n"
        self.prefix = ["nsenter", f"--net=/proc/{self.network.pid}/ns/net", "env", f"SLURM_CONF={top}/slurm.conf"]
        self.controller = self.start(programs["slurmctld"], "-D")
        self.nodes = [self.start(programs["slurmd"], "-D", "-N", name) for name in ("one", "two")]

    def start(self, *command):
        return subprocess.Popen([*self.prefix, *command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def ask(self, *command):
        return subprocess.run([*self.prefix, *command], capture_output=True, text=True).stdout

    def wait_until_idle(self):
        wait_until(lambda: self.ask("sinfo", "-hN", "-o", "%t").split() == ["idle", "idle"])

    def stop(self):
        for process in (*self.nodes, self.controller, self.network):
            process.terminate()
            process.wait()
