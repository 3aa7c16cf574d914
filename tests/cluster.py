"""A real Slurm on this machine: two nodes on loopback, each with four pretend GPUs."""

import os
import re
import socket
import stat
import subprocess
import time
from contextlib import ExitStack, contextmanager

from samples import write

CONFIG = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/controller.pid
SlurmctldLogFile={folder}/controller.log
SlurmdSpoolDir={folder}/%n
SlurmdPidFile={folder}/%n.pid
SlurmdLogFile={folder}/%n.log
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
GresTypes=gpu
MinJobAge=3600
KillWait=5
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
NodeName=DEFAULT CPUs=2 RealMemory=16000 Gres=gpu:4
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port={ports[1]}
NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port={ports[2]}
PartitionName=main Nodes=n1,n2 Default=YES State=UP PriorityTier=1
PartitionName=urgent Nodes=n1,n2 State=UP PriorityTier=2
"""


def free_ports(count):
    with ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in servers]


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return result


@contextmanager
def slurm(folder):
    """Yields the path for SLURM_CONF."""
    host = socket.gethostname().partition(".")[0]
    config = write(
        folder / "slurm.conf", CONFIG.format(folder=folder, host=host, ports=free_ports(3))
    )
    write(folder / "gres.conf", f"Name=gpu File={folder}/gpu[0-3]\n")
    for number in range(4):
        os.mknod(folder / f"gpu{number}", stat.S_IFCHR | 0o600, os.makedev(1, 3))
    write(folder / "munge.key", os.urandom(64)).chmod(0o400)
    for name in ("state", "n1", "n2"):
        (folder / name).mkdir()
    files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
    environment = os.environ | {"SLURM_CONF": str(config)}
    with ExitStack() as stack:

        def start(*command):
            daemon = subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)
            stack.callback(daemon.wait)
            stack.callback(daemon.terminate)

        def idle_nodes():
            command = ["sinfo", "--noheader", "--Node", "--partition=main", "--format=%t"]
            return subprocess.run(command, env=environment, capture_output=True).stdout.split()

        start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        wait_until((folder / "munge.socket").exists, 30)
        start("slurmctld", "-D")
        for node in ("n1", "n2"):
            start("slurmd", "-D", "-N", node)
        wait_until(lambda: idle_nodes() == [b"idle"] * 2, 60)
        stack.callback(subprocess.run, ["scancel", "--user=root"], env=environment)
        yield config


def records():
    """The controller's own, for each job."""
    text = subprocess.check_output(["scontrol", "--oneliner", "show", "jobs"], text=True)
    return [
        dict(re.findall(r"(?:^| )(\w+)=(\S*)", line)) for line in text.splitlines() if "=" in line
    ]
