"""Runs `faftrack batch` or `faftrack eval` on a Ray cluster, one job at a time on each device."""

import argparse
import ctypes
import logging
import os
import signal
import subprocess
import sys
import time
from collections import Counter, deque
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import ray

from faftrack.commands import program

TRIES = 3
PR_SET_PDEATHSIG = 1


class _Worker:
    def run(self, arguments: list[str], folder: Path, tried: int) -> str:
        """Gives why the job failed, or nothing. The program stops if this actor dies."""
        time.sleep(2 * tried)  # A dead worker's program may still be closing the job's files.
        prctl = ctypes.CDLL(None).prctl
        done = subprocess.run(
            [program(), *arguments],
            cwd=folder,
            capture_output=True,
            text=True,
            errors="replace",
            preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, signal.SIGTERM),
        )
        if done.returncode == 0:
            return ""
        causes = (line for line in done.stderr.splitlines() if line.startswith("faftrack:"))
        return next(causes, f"faftrack ended with status {done.returncode}")


def _spread(jobs: dict[str, str], arguments: list[str], device: str, threads: int) -> int:
    """Runs each job, given as its shard and its name. Gives how many failed."""
    resources = ray.cluster_resources()
    gpus = 0 if device == "cpu" else int(resources.get("GPU", 0))
    actors = gpus or int(resources.get("CPU", 0)) // threads
    if (device == "cuda" and not gpus) or resources.get("CPU", 0) < threads:
        sys.exit(f"faftrack-ray: the cluster cannot run --device {device} --threads {threads}")
    arguments = [*arguments, "--device", device, "--threads", str(threads)]
    worker: Any = ray.remote(num_cpus=threads, num_gpus=min(gpus, 1))(_Worker)
    running: dict[Any, tuple[Any, str]] = {}

    def hire() -> None:
        # It gets a job only once it is up, so that none waits for a machine that has gone.
        actor = worker.remote()
        running[actor.__ray_ready__.remote()] = actor, ""

    for _ in range(min(len(jobs), actors)):
        hire()
    waiting, failures = deque(jobs), Counter[str]()
    while waiting or any(shard for _, shard in running.values()):
        [call], _ = ray.wait(list(running))
        actor, shard = running.pop(call)
        try:
            cause = ray.get(call)
        except ray.exceptions.RayError as error:
            # One that never came up costs a job a try too, or a broken node would loop forever.
            actor, shard = None, shard or (waiting.popleft() if waiting else "")
            cause = f"faftrack: {jobs.get(shard)} lost its worker: {str(error).splitlines()[-1]}"
        if shard and cause:
            failures[shard] += 1
            print(f"{cause} (try {failures[shard]} of {TRIES})", file=sys.stderr)
            if failures[shard] < TRIES:
                waiting.append(shard)
        if actor is None:
            hire()
        elif waiting:
            shard = waiting.popleft()
            call = actor.run.remote([*arguments, "--shard", shard], Path.cwd(), failures[shard])
            running[call] = actor, shard
        else:
            ray.kill(actor)
    return sum(count == TRIES for count in failures.values())


def main() -> int:
    parser = argparse.ArgumentParser(
        "faftrack-ray",
        description=__doc__,
        epilog="All other arguments go to faftrack. Example: faftrack-ray eval otb --out results",
        allow_abbrev=False,
    )
    parser.add_argument("command", choices=["batch", "eval"])
    parser.add_argument("--address", default="auto", help="the cluster's head (default: find it)")
    parser.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    parser.add_argument("--threads", type=int, default=1, help="cores for each job (default: 1)")
    own, rest = parser.parse_known_args()
    if own.threads < 1 or {"--shard", "--list", "--describe"} & {a.split("=")[0] for a in rest}:
        parser.error("--threads is from 1, and --shard, --list and --describe are faftrack's alone")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ray ends the actors along with this process.
    arguments = [own.command, *rest]
    listing = subprocess.run([program(), *arguments, "--list"], stdout=subprocess.PIPE)
    if listing.returncode:
        return 1
    rows = [os.fsdecode(line).split("\t", 1) for line in listing.stdout.splitlines()]
    jobs = {f"{i}/{len(rows)}": name for i, (state, name) in enumerate(rows) if state == "waiting"}
    device = own.device
    if jobs:
        try:
            with redirect_stdout(sys.stderr), ray.init(own.address, logging_level=logging.ERROR):
                if device == "auto":
                    device = "cuda" if ray.cluster_resources().get("GPU") else "cpu"
                failed = _spread(jobs, arguments, device, own.threads)
        except ConnectionError as error:
            sys.exit(f"faftrack-ray: {error}")
        if failed:
            sys.exit(f"faftrack-ray: {failed} of {len(jobs)} jobs failed")
    # With nothing left to track, this makes an evaluation's scores and archives.
    return subprocess.run([program(), *arguments, "--device", device]).returncode
