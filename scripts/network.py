"""Hosts made of namespaces on this machine, joined by a switch of their own. Needs root.

Each has its own interfaces, name and mounts. Nothing outside the namespaces changes, and they go
with their processes.
"""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

Job = subprocess.Popen[str]


def wait_until(condition: Callable[[], object], seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s in vain")
        time.sleep(0.02)


class Host:
    def __init__(self, name: str, address: str, folder: Path) -> None:
        self.name, self.address, self.folder = name, address, folder
        self.holder = subprocess.Popen(["unshare", "--net", "--uts", "--mount", "sleep", "inf"])
        wait_until(lambda: Path(f"/proc/{self.holder.pid}/comm").read_text() == "sleep\n")
        self.network = os.readlink(f"/proc/{self.holder.pid}/ns/net")
        # The folder is entered inside, so that this host's own mounts show in it.
        self.prefix = ["nsenter", f"--target={self.holder.pid}", "--net", "--uts", "--mount"]
        self.prefix += ["env", f"--chdir={folder}"]
        self.run(f"hostname {name} && ip link set lo up")

    def run(self, script: str) -> None:
        subprocess.run([*self.prefix, "sh", "-ec", script], check=True)

    def start(self, *words: str) -> Job:
        """Words of the form NAME=value at the start are its environment."""
        return subprocess.Popen(
            [*self.prefix, *words], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )

    def processes(self, name: str = "") -> list[int]:
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if os.readlink(entry / "ns/net") == self.network:
                    found += [int(entry.name)] * (entry / "comm").read_text().startswith(name)
        return found

    def kill(self) -> None:
        for pid in self.processes():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.holder.wait()


@contextlib.contextmanager
def make_hosts(count: int, folder: Path, rate: str = "") -> Iterator[list[Host]]:
    """Only the first host's `runs` is the real one. `rate` limits each host's link, as in tc."""
    (folder / "runs").mkdir(exist_ok=True)
    with contextlib.ExitStack() as stack:
        switch = Host("switch", "", folder)
        stack.callback(switch.kill)
        switch.run("ip link add hub type bridge && ip link set hub up")
        hosts = []
        for index in range(count):
            host = Host(f"host{index}", f"10.77.0.{index + 1}", folder)
            stack.callback(host.kill)
            hosts.append(host)
            switch.run(f"""
                ip link add port{index} type veth peer name eth0 netns {host.holder.pid}
                ip link set port{index} master hub up""")
            host.run(f"ip address add {host.address}/24 dev eth0 && ip link set eth0 up")
            if rate:
                host.run(f"tc qdisc add dev eth0 root tbf rate {rate} burst 70kb latency 100ms")
        names = [f"{host.address} {host.name}\n" for host in hosts]
        (folder / "hosts").write_text("127.0.0.1 localhost\n" + "".join(names))
        for host in hosts:
            host.run("mount --bind hosts /etc/hosts && mount -t tmpfs none /run")
        for host in hosts[1:]:
            host.run("mount -t tmpfs -o ro none runs")
        yield hosts


def finish(*jobs: Job, seconds: float = 180) -> str:
    """Returns what the first job printed. All must succeed."""
    outputs = [job.communicate(timeout=seconds)[0] for job in jobs]
    if any(job.returncode != 0 for job in jobs):
        raise RuntimeError("\n".join(outputs))
    return outputs[0]


def by_hand(hosts: list[Host], node: int) -> list[str]:
    return [f"--nodes={len(hosts)}", f"--node-rank={node}", f"--coordinator={hosts[0].name}"]
