"""Runs jobs under real launchers, on hosts made of network namespaces. Needs root.

Each must end with the one-worker run's weights. It needs iproute2, OpenSSH's client and server,
Open MPI, and for the last check Slurm and MUNGE.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from jobs import DISTTRAIN, ROOT, Json, expect
from network import Host, Job, by_hand, finish, make_hosts, wait_until
from safetensors.torch import load_file

TIMEOUT = 4
CONFIG = {
    "model": {"type": "deepfm", "hidden": [300, 8]},
    "dataset": {"type": "synthetic", "kind": "table", "samples": 2000, "classes": 2, "noise": 4},
    "optimizer": {"type": "adam", "lr": 0.003, "eps": 1e-3},
    "batch_size": 67,
    "max_steps": 20,
    "cluster": {"timeout_seconds": TIMEOUT, "join_seconds": 60},
}
SSH = ["ssh", "-F", "ssh_config"]


def train(run: str, *overrides: str) -> list[str]:
    changes = [word for each in (f"output=runs/{run}", *overrides) for word in ("--set", each)]
    return [DISTTRAIN, "train", "config.json", *changes]


def summary(folder: Path, run: str) -> Json:
    return json.loads((folder / "runs" / run / "summary.json").read_text())


def compare(folder: Path, run: str, workers: int, whole: bool = True) -> str:
    one, first, ours = (
        load_file(folder / "runs" / each / "model.safetensors") for each in ("one", "first", run)
    )
    error, moved = (
        sum(float((weights[name] - one[name]).square().sum()) for name in one) ** 0.5
        for weights in (ours, first)
    )
    expect(error < 1e-4 * moved, f"the weights are off by {error / moved:.1e} of their way")
    counts = summary(folder, run)["samples_by_worker"]
    expect(len(counts) == workers, f"{len(counts)} workers ran, not {workers}")
    if whole:  # the counts are those of the last attempt
        expect(sum(counts) == summary(folder, "one")["samples"], f"the samples were {counts}")
    return f"{workers} workers, off by {error / moved:.0e}"


def start_sshd(hosts: list[Host]) -> None:
    folder = hosts[0].folder
    hosts[0].run(
        "for key in host user; do [ -e $key ] || ssh-keygen -q -t ed25519 -N '' -f $key; done"
    )
    (folder / "known").write_text("host*,10.77.0.* " + (folder / "host.pub").read_text())
    (folder / "ssh_config").write_text(
        f"IdentityFile {folder}/user\nUserKnownHostsFile {folder}/known\n"
    )
    for host in hosts:
        host.run(f"""mkdir /run/sshd
            /usr/sbin/sshd -f /dev/null -h {folder}/host -o ListenAddress={host.address} \
              -o AuthorizedKeysFile={folder}/user.pub -o StrictModes=no \
              -o SetEnv=DISTTRAIN_CACHE={os.environ["DISTTRAIN_CACHE"]}""")


def torchrun(hosts: list[Host]) -> str:
    options = ["--nnodes=2", "--nproc-per-node=2", "--master-addr=host0", "--no-python"]
    jobs = [
        host.start("torchrun", f"--node-rank={node}", *options, *train("torchrun"))
        for node, host in enumerate(hosts[:2])
    ]
    finish(*jobs)
    return compare(hosts[0].folder, "torchrun", 4)


def mpirun(hosts: list[Host]) -> str:
    start_sshd(hosts)
    shell = f"ssh -F {hosts[0].folder}/ssh_config"
    launcher = ["mpirun", "--allow-run-as-root", "--mca", "plm_rsh_agent", shell]
    launcher += ["--host", "host0:1,host1:2", "--bind-to", "none"]
    finish(hosts[0].start(*launcher, *train("mpirun", "strategy=sharded"), "--coordinator=host0"))
    return compare(hosts[0].folder, "mpirun", 3)


def tf_config(hosts: list[Host]) -> str:
    cluster = {"chief": ["host0:2222"], "worker": ["host1:2222"], "ps": ["host2:2222"]}
    cluster["evaluator"] = ["host1:2223"]
    jobs = []
    for kind, host in zip(cluster, [*hosts, hosts[1]], strict=True):
        variable = json.dumps({"cluster": cluster, "task": {"type": kind, "index": 0}})
        jobs.append(host.start(f"TF_CONFIG={variable}", *train("tf", "strategy=ps")))
    finish(*jobs)
    expect((hosts[0].folder / "runs/tf/evaluations.jsonl").read_text(), "nothing was evaluated")
    return compare(hosts[0].folder, "tf", 2)


def over_ssh(hosts: list[Host], run: str, *overrides: str) -> Job:
    listed = [{"address": host.name, "workers": 1 + node % 2} for node, host in enumerate(hosts)]
    cluster = [f"cluster.hosts={json.dumps(listed)}", f"cluster.ssh={json.dumps(SSH)}"]
    return hosts[0].start(*train(run, *cluster, "strategy=parallax", *overrides))


def ssh(hosts: list[Host]) -> str:
    start_sshd(hosts)
    expect("[node 1 host1] node 1 runs workers 1 to 2" in finish(over_ssh(hosts, "ssh")), "no log")

    job = over_ssh(hosts, "orphans", "max_steps=null", "epochs=1000000")
    wait_until(lambda: len(hosts[1].processes("disttrain")) == 4)
    job.kill()
    wait_until(lambda: not any(host.processes("disttrain") for host in hosts), TIMEOUT)

    (hosts[0].folder / "known").write_text("")
    refusal = over_ssh(hosts, "unknown").communicate(timeout=60)[0]
    expect("Host key verification failed" in refusal, refusal)
    return compare(hosts[0].folder, "ssh", 4) + "; none outlives the chief; keys are checked"


def after_a_checkpoint(hosts: list[Host], run: str, fault: Callable[[], None]) -> float:
    wait_until(lambda: any(hosts[0].folder.glob(f"runs/{run}/checkpoints/step-*")))
    fault()
    return time.monotonic()


def faults_of(host: Host) -> dict[str, Callable[[], None]]:
    return {"cut": lambda: host.run("ip link set eth0 down"), "killed": host.kill}


def elastic(hosts: list[Host], fault: str) -> str:
    start_sshd(hosts)
    job = over_ssh(hosts, fault, "checkpoint.every_steps=1")
    start = after_a_checkpoint(hosts, fault, faults_of(hosts[2])[fault])
    expect("for good" in finish(job), "the host was not missed")
    expect(not hosts[2].processes("disttrain"), "the lost host goes on")
    seconds = time.monotonic() - start
    return f"{compare(hosts[0].folder, fault, 3, whole=False)}, {seconds:.0f} s after the fault"


def named_error(hosts: list[Host], fault: str) -> str:
    run = f"{fault}-by-hand"
    words = train(run, "max_steps=null", "epochs=1000000", "checkpoint.every_steps=5")
    jobs = [host.start(*words, *by_hand(hosts, node)) for node, host in enumerate(hosts)]
    start = after_a_checkpoint(hosts, run, faults_of(hosts[2])[fault])
    outputs = [job.communicate(timeout=TIMEOUT + 4)[0] for job in jobs]
    expect(all("error: lost node 2 (host2" in output for output in outputs[:2]), outputs[0])
    return f"named on every host within {time.monotonic() - start:.1f} s"


def many(hosts: list[Host]) -> str:
    words = train("many", "cluster.workers=32", "cluster.timeout_seconds=60")
    finish(*[host.start(*words, *by_hand(hosts, node)) for node, host in enumerate(hosts)])
    return compare(hosts[0].folder, "many", 32)


def slurm(hosts: list[Host]) -> str:
    """Submits the shipped example, and requeues it in the middle of the run."""
    folder = hosts[0].folder
    (folder / "slurm.conf").write_text("""
        ClusterName=check\nSlurmctldHost=host0\nSlurmUser=root\nAuthInfo=cred_expire=5
        StateSaveLocation=/run\nSlurmdSpoolDir=/run/spool\nMpiDefault=none\nTaskPlugin=task/none
        ProctrackType=proctrack/linuxproc\nSlurmdParameters=config_overrides\nMailProg=/bin/true
        NodeName=host[0-1] CPUs=2\nPartitionName=all Nodes=ALL Default=YES\n""")
    variable = f"SLURM_CONF={folder}/slurm.conf"
    hosts[0].run("mungekey --create --keyfile munge.key")
    for host in hosts[:2]:
        host.run(f"""mkdir /run/munge /run/spool
            munged --force --key-file {folder}/munge.key --log-file /run/log --seed-file /run/seed
            [ {host.name} != host0 ] || {variable} slurmctld
            {variable} slurmd""")
    config = CONFIG | {"output": "runs/slurm", "checkpoint": {"every_steps": 1}}
    (folder / "slurm.json").write_text(json.dumps(config))
    example = str(ROOT / "configs" / "cluster" / "train.sbatch")
    options = ["--parsable", "--nodes=2", "--cpus-per-task=1", "--ntasks-per-node=2"]
    path = f"PATH={ROOT / 'build'}:{os.environ['PATH']}"
    number = finish(hosts[0].start(variable, path, "sbatch", *options, example, "slurm.json"))
    stop = f"{variable} scontrol requeue {number}"
    after_a_checkpoint(hosts, "slurm", lambda: hosts[0].run(stop))
    wait_until(lambda: "PD" in finish(hosts[0].start(variable, "squeue")))
    stopped = summary(folder, "slurm")
    expect(stopped["status"] == "interrupted", f"at the requeue it was {stopped['status']}")
    hosts[0].run(f"{variable} scontrol update JobId={number.strip()} StartTime=now")
    wait_until(lambda: summary(folder, "slurm")["status"] == "stopped", 200)
    return f"{compare(folder, 'slurm', 4, whole=False)}, requeued at step {stopped['steps']}"


CHECKS: dict[str, Callable[[list[Host]], str]] = {
    "torchrun": torchrun,
    "mpirun": mpirun,
    "tf_config": tf_config,
    "ssh": ssh,
    "elastic_cut": lambda hosts: elastic(hosts, "cut"),
    "elastic_killed": lambda hosts: elastic(hosts, "killed"),
    "cut": lambda hosts: named_error(hosts, "cut"),
    "killed": lambda hosts: named_error(hosts, "killed"),
    "many": many,
    "slurm": slurm,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", help=f"by default, all: {', '.join(CHECKS)}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["DISTTRAIN_CACHE"] = str(folder / "cache")
        (folder / "config.json").write_text(json.dumps(CONFIG))
        for words in (train("one"), train("first", "optimizer.lr=1e-30", "max_steps=1")):
            alone = [*words, "--set", "cluster.workers=1"]
            subprocess.run(alone, cwd=folder, check=True, capture_output=True)
        for check in parser.parse_args().checks or CHECKS:
            with make_hosts(8 if check == "many" else 3, folder) as hosts:
                print(f"{check:15} {CHECKS[check](hosts)}", flush=True)


if __name__ == "__main__":
    main()
