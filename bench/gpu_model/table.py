"""A frame's kernels: the emulator's counts, nvcc's resources, and an estimate for an H100."""

import argparse
import re
import subprocess
from itertools import groupby
from pathlib import Path

# An H100 SXM's multiprocessors, and what each holds.
MULTIPROCESSORS = 132
WARPS, REGISTERS, SHARED_BYTES, BLOCKS = 64, 65536, 228 * 1024, 32
# Assumed, for each busy multiprocessor: mma.sync at 60% of the data sheet's rate, and L2's share.
FLOPS, BYTES = 0.6 * 989e12 / MULTIPROCESSORS, 35e9
LATENCY = 3e-6  # Assumed for each launch: its start, and a few round trips to L2.


def output_of(*command: str | Path, text: str | None = None) -> str:
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def short_name(demangled: str) -> str:
    match = re.search(r"(\w+)_kernel(<.*>)?\(", demangled.replace("(anonymous namespace)", ""))
    return match[1] + re.sub(r"\w*::|Tile|\s", "", match[2] or "") if match else ""


def resources(cuobjdump: Path, library: Path) -> dict[str, tuple[int, int]]:
    """Registers and shared bytes on sm_90."""
    listing = output_of("c++filt", text=output_of(cuobjdump, "-res-usage", "-arch=sm_90", library))
    found = re.findall(r"Function (.*):\n\s*REG:(\d+) STACK:\d+ SHARED:(\d+)", listing)
    return {short_name(name): (int(registers), int(shared)) for name, registers, shared in found}


def occupancy(threads: int, registers: int, shared: int) -> float:
    warps = -(-threads // 32)
    by_registers = REGISTERS // (-(-registers // 8) * 8 * 32) // warps
    return min(WARPS // warps, by_registers, SHARED_BYTES // max(shared, 1), BLOCKS) * warps / WARPS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("counts", "library", "cuobjdump"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    symbols = re.findall(
        r"^(\w+) [tTW] (.*)$", output_of("nm", "-C", arguments.counts), re.MULTILINE
    )
    names = {int(address, 16): short_name(name) for address, name in symbols}
    used = resources(arguments.cuobjdump, arguments.library)
    launches = [tuple(map(int, line.split())) for line in output_of(arguments.counts).splitlines()]
    print("| Kernel | Blocks | Threads | Registers | Shared KB | Occupancy ", end="")
    print("| Tensor MFLOP | KB requested | KB distinct | Estimated µs |\n|---" + "|--:" * 9 + "|")
    total = 0.0
    for _, group in groupby(launches, lambda launch: (*launch[:4], launch[4] // 10**5)):
        (address, blocks, threads, products, requested, distinct), *repeats = group
        registers, shared = used[names[address]]
        flops = products * 2 * 16 * 8 * 16
        seconds = LATENCY + max(flops / FLOPS, requested / BYTES) / min(blocks, MULTIPROCESSORS)
        total += seconds * (1 + len(repeats))
        name = re.sub(r"<<(.*)>>", r"<\1>", names[address])
        print(
            f"| `{name}`{f' x {1 + len(repeats)}' if repeats else ''} | {blocks} | {threads} "
            f"| {registers} | {shared / 1024:.0f} | {occupancy(threads, registers, shared):.0%} "
            f"| {flops / 1e6:.0f} | {requested / 1e3:.0f} | {distinct / 1e3:.0f} "
            f"| {seconds * 1e6:.1f} |"
        )
    print(f"\n{len(launches)} launches, estimated at {total * 1e6:.0f} µs")


if __name__ == "__main__":
    main()
