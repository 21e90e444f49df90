"""The library on many threads, and over many trackers. tests/library has the programs."""

import os

from support import BUILD, ROOT, run

# This sanitizer cannot lay out its memory where addresses are randomised with many bits.
FIXED = ("setarch", "--addr-no-randomize")
ALLOWED = run(*FIXED, "true", check=False).returncode == 0  # Containers may forbid it.
THREADS = (*FIXED * ALLOWED, BUILD / "tests/threads")
HALTING = os.environ | {"TSAN_OPTIONS": "halt_on_error=1"}


def test_eight_trackers_on_eight_threads_have_no_race():
    result = run(*THREADS, env=HALTING, cwd=ROOT)
    assert (result.stdout, result.stderr) == ("8 trackers agree\n", "")


def test_the_sanitizer_sees_two_threads_in_one_tracker():
    assert "ThreadSanitizer: data race" in run(*THREADS, "race", env=HALTING, check=False).stderr


def test_a_thousand_trackers_leave_memory_flat():
    # Freed blocks in a thread's cache would count as live.
    uncached = os.environ | {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
    rows = run(BUILD / "tests/leaks", env=uncached, cwd=ROOT).stdout.splitlines()
    before, after = (map(int, row.split()) for row in rows)
    live, mapped, threads, files = (b - a for a, b in zip(before, after, strict=True))
    # The smallest block, lost by each tracker, would add 32,000 bytes; a mapped one, 64 MB.
    assert live < 4_000
    assert mapped < 16_000_000
    assert (threads, files) == (0, 0)
