#!/usr/bin/python3
"""How often the verdicts are right, and how long they take.        trials.py BUILD [PART...]

The parts are in-process, commands, google and suites."""

import collections
import contextlib
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUILD = Path(sys.argv[1]).resolve()
HWTALLY, SUITE, GOOGLE = BUILD / "hwtally", BUILD / "benchmarks/suite", BUILD / "benchmarks/suite_google"


def timed(*words):
    start = time.perf_counter()
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True, check=False)
    return done.stdout, time.perf_counter() - start


@contextlib.contextmanager
def neighbour(busy):
    """Another process that keeps a CPU and the caches busy."""
    process = subprocess.Popen([SUITE, "1", str(2**62)]) if busy else None
    try:
        yield ", busy neighbour" if busy else ""
    finally:
        if process:
            process.kill()
            process.wait()


def trials(title, count, limit, *words, before=lambda: None):
    verdicts, times, late = collections.Counter(), [], 0
    for _ in range(count):
        before()
        output, seconds = timed(*words, "--format=json")
        verdicts[json.loads(output)["verdict"]] += 1
        times.append(seconds)
        late += seconds > limit
    print(f"  {title:44} {dict(verdicts)}; median {statistics.median(times):.3f} s, {late} over {limit} s", flush=True)


def in_process():
    for busy in (False, True):
        with neighbour(busy) as remark:
            for name, size in (("look_up", 100000), ("chase", 20000), ("allocate", 2000)):
                for label, new in (("unchanged", size), ("1% more", size + size // 100)):
                    trials(f"{name}, {label}{remark}", 100, 0.06, SUITE, "--compare", f"trial_{name}/{size}", f"trial_{name}/{new}")


def commands():
    for busy in (False, True):
        with neighbour(busy) as remark:
            for index, name in ((0, "look_up"), (3, "allocate")):
                idle, loaded = (min(timed(SUITE, index, amount)[1] for _ in range(9)) for amount in (1, 10**7))
                amount = int(10**7 * (0.020 - idle) / (loaded - idle))
                for label, new in (("unchanged", amount), ("6% more", amount * 106 // 100)):
                    trials(f"{name}, {label}{remark}", 30, 3, HWTALLY, "compare", f"{SUITE} {index} {amount}", f"{SUITE} {index} {new}")


def google():
    results, times = collections.defaultdict(lambda: collections.defaultdict(list)), collections.defaultdict(list)
    for _ in range(8):
        output, seconds = timed(SUITE, "--filter=suite_*", "--format=json")
        times["hwtally"].append(seconds)
        for result in json.loads(output)["results"]:
            results["hwtally"][result["name"]].append(result["duration_ns"])
        output, seconds = timed(GOOGLE, "--benchmark_filter=suite_", "--benchmark_format=json")
        times["Google Benchmark"].append(seconds)
        for result in json.loads(output)["benchmarks"]:
            results["Google Benchmark"][result["name"]].append(result["real_time"])
    for harness, by_name in results.items():
        spreads = [100 * statistics.stdev(values) / statistics.mean(values) for values in by_name.values()]
        print(f"  {harness:18} {statistics.median(times[harness]):6.2f} s; spread between runs: median {statistics.median(spreads):.2f}%, worst {max(spreads):.2f}%")
    print(f"  the empty loop: {json.loads(timed(SUITE, '--only=empty', '--format=json')[0])['results'][0]['duration_ns']:.2f} ns")
    output, seconds = timed(SUITE, "--only=pause_and_resume", "--format=json", "--time=1")
    result = json.loads(output)["results"][0]
    print(f"  a pause and resume: {1e9 * seconds / result['calls']:.0f} ns, of which {result['duration_ns']:.1f} ns are reported")
    result = json.loads(timed(GOOGLE, "--benchmark_filter=pause", "--benchmark_format=json")[0])["benchmarks"][0]
    print(f"  in Google Benchmark {result['real_time']:.0f} ns are reported")


def suites():
    for busy in (False, True):
        with neighbour(busy) as remark, tempfile.TemporaryDirectory() as directory:
            trials(f"compare --bench, 50 unchanged{remark}", 10, 60, HWTALLY, "compare", "--bench", "--filter=fifty_*", SUITE, SUITE)
            old, new = Path(directory, "old.json"), Path(directory, "new.json")

            def measure_again():
                if new.exists():
                    new.rename(old)
                timed(SUITE, "--filter=fifty_*", "-o", new)
            measure_again()
            trials(f"diff, 50 unchanged{remark}", 20, 1, HWTALLY, "diff", old, new, before=measure_again)


PARTS = {"in-process": in_process, "commands": commands, "google": google, "suites": suites}
for part in sys.argv[2:] or PARTS:
    print(part)
    PARTS[part]()
