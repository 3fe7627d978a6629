#!/usr/bin/python3
"""How often the verdicts are right, and how long they take.        trials.py BUILD [PART...]

The parts are in-process, commands, tails, google, gate, suites and saved. The part `record` is run only if it is named, and
rewrites tests/data/noise.tsv."""

import collections
import contextlib
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

BUILD = Path(sys.argv[1]).resolve()
HWTALLY, SUITE, GOOGLE = BUILD / "hwtally", BUILD / "benchmarks/suite", BUILD / "benchmarks/suite_google"
ZLIB_GOOGLE = BUILD / "benchmarks/zlib_google"
IN_PROCESS_SIZES = (("look_up", 100000), ("chase", 20000), ("allocate", 2000))
COMMAND_WORKLOADS = ((0, "look_up"), (3, "allocate"))


def timed(*words: object, env: dict[str, str] | None = None) -> tuple[str, float]:
    start = time.perf_counter()
    done = subprocess.run([str(word) for word in words], stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          check=False, env=os.environ | (env or {}))
    return done.stdout, time.perf_counter() - start


@contextlib.contextmanager
def neighbour(busy: bool) -> Iterator[str]:
    """Another process that keeps a CPU and the caches busy."""
    process = subprocess.Popen([SUITE, "1", str(2**62)]) if busy else None
    try:
        yield ", busy neighbour" if busy else ""
    finally:
        if process:
            process.kill()
            process.wait()


def trials(title: str, count: int, limit: float, *words: object) -> None:
    verdicts: collections.Counter[str] = collections.Counter()
    times = []
    for _ in range(count):
        output, seconds = timed(*words, "--format=json")
        verdicts[json.loads(output)["verdict"]] += 1
        times.append(seconds)
    late = sum(seconds > limit for seconds in times)
    print(f"  {title:48} {dict(verdicts)}; median {statistics.median(times):.3f} s, {late} over {limit} s", flush=True)


def amount_for(workload: int, seconds: float) -> int:
    """How much work makes a command take that long."""
    idle, loaded = (min(timed(SUITE, workload, amount)[1] for _ in range(9)) for amount in (1, 10**7))
    return int(10**7 * (seconds - idle) / (loaded - idle))


def in_process() -> None:
    for busy in (False, True):
        with neighbour(busy) as remark:
            for name, size in IN_PROCESS_SIZES:
                for label, new in (("unchanged", size), ("1% more", size + size // 100)):
                    trials(f"{name}, {label}{remark}", 100, 0.06, SUITE, "--compare", f"trial_{name}/{size}", f"trial_{name}/{new}")


def commands() -> None:
    for busy in (False, True):
        with neighbour(busy) as remark:
            amount = amount_for(0, 0.020)
            for label, new in (("unchanged", amount), ("6% more", amount * 106 // 100)):
                trials(f"{label}{remark}", 30, 3, HWTALLY, "compare", f"{SUITE} 0 {amount}", f"{SUITE} 0 {new}")


def tails() -> None:
    """A tail raises the mean by half. The rarest is the hardest to find, so commands get only that."""
    for busy in (False, True):
        with neighbour(busy) as remark:
            for kind in ("computing", "sleeping"):
                for percent in (5, 40):
                    trials(f"in process, {kind} on {percent}%{remark}", 100, 1, SUITE, "--compare", f"{kind}_tail/0", f"{kind}_tail/{percent}")
                trials(f"in process, {kind} on both{remark}", 100, 1, SUITE, "--compare", f"{kind}_tail/10", f"{kind}_tail/10")

            command = f"{SUITE} 0 {amount_for(0, 0.005)}"
            for kind in ("computing", "sleeping"):
                trials(f"5 ms command, {kind} on 5%{remark}", 30, 11, HWTALLY, "compare", command, f"{command} 5 {kind}")
            trials(f"5 ms command, on both{remark}", 30, 11, HWTALLY, "compare", f"{command} 10 computing", f"{command} 10 computing")


def google() -> None:
    results: dict[str, dict[str, list[float]]] = collections.defaultdict(lambda: collections.defaultdict(list))
    times = collections.defaultdict(list)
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


def gate() -> None:
    """Two builds of a Google Benchmark suite over zlib, of which the new one has 10% planted in one benchmark."""
    for busy in (False, True):
        with neighbour(busy) as remark:
            two_runs = timed(ZLIB_GOOGLE)[1] + timed(ZLIB_GOOGLE)[1]
            for planted in ("adler32/1024", "crc32/4096", "adler32/16384", "inflate/16384", "deflate_fast/16384"):
                output, seconds = timed(HWTALLY, "compare", "--bench", "--format=json", "env PLANTED= " + str(ZLIB_GOOGLE),
                                        f"env PLANTED={planted} {ZLIB_GOOGLE}")
                rows = {row["name"]: row for row in json.loads(output)["comparisons"]}
                verdicts = {name: row["verdict"] for name, row in rows.items()}
                verdicts[planted] += f" by {rows[planted]['changes'][0]['effect_percent']:.1f}%"
                print(f"  {planted + remark:40} {verdicts.pop(planted)}; the others {dict(collections.Counter(verdicts.values()))}; "
                      f"{seconds:.1f} s, or {seconds / two_runs:.2f} of two runs", flush=True)


def suites() -> None:
    for busy in (False, True):
        with neighbour(busy) as remark:
            trials(f"compare --bench, 50 unchanged{remark}", 5, 60, HWTALLY, "compare", "--bench", "--filter=fifty_*", SUITE, SUITE)


def saved() -> None:
    """Fourteen runs of 50 benchmarks, half of them beside a busy neighbour, and `diff` of each against each other."""
    with tempfile.TemporaryDirectory() as directory:
        files = [Path(directory, f"{index}.json") for index in range(14)]
        for index, file in enumerate(files):
            with neighbour(index % 2 == 1):
                timed(SUITE, "--filter=fifty_*", "-o", file)
        outputs = [timed(HWTALLY, "diff", "--format=json", old, new)[0] for old, new in itertools.permutations(files, 2)]
        print(f"  diff, 50 unchanged {dict(collections.Counter(json.loads(output)['verdict'] for output in outputs))}")


def runs_of(result: dict, step: int, count: int) -> list[tuple[float, float]]:
    cpu = next(event for event in result["events"] if event["name"] == "task-clock")
    return list(zip(result["samples"], cpu["samples"]))[::step][:count]


def record() -> None:
    """The machine has calm and wild spells of some seconds, so each recording is made of stretches from twelve rounds."""
    commands_to_record = [(kind, name, index, amount_for(index, seconds)) for (index, name), (kind, seconds) in
                          zip(COMMAND_WORKLOADS * 2, [("short", 0.01), ("short", 0.002), ("20ms", 0.02), ("20ms", 0.02)])]
    recordings = collections.defaultdict(list)
    for busy in (False, True) * 12:
        with neighbour(busy), tempfile.TemporaryDirectory() as directory:
            for name, size in IN_PROCESS_SIZES:
                # In a comparison, every other batch is a warm-up.
                output = timed(SUITE, f"--only=trial_{name}/{size}", "--iterations=1", "--time=0.15", "--format=json")[0]
                recordings["batch", name, busy] += runs_of(json.loads(output)["results"][0], 2, 300)
            for kind, name, index, amount in commands_to_record:
                file = Path(directory, "runs.json")
                timed(HWTALLY, "stat", "-r", 100, "-o", file, SUITE, index, amount)
                recordings[kind, name, busy] += runs_of(json.loads(file.read_text())["results"][0], 1, 100)

    rows = ["kind\tworkload\tbusy neighbour\tmedian ns\twall and CPU time of each run in order, in thousandths of the median"]
    for (kind, name, busy), runs in recordings.items():
        median = statistics.median(wall for wall, _ in runs)
        times = " ".join(f"{1000 * wall / median:.0f} {1000 * cpu / median:.0f}" for wall, cpu in runs)
        rows.append(f"{kind}\t{name}\t{int(busy)}\t{median:.0f}\t{times}")
    (Path(__file__).parent.parent / "tests/data/noise.tsv").write_text("\n".join(rows) + "\n")


PARTS = {"in-process": in_process, "commands": commands, "tails": tails, "google": google, "gate": gate, "suites": suites,
         "saved": saved}
for part in sys.argv[2:] or PARTS:
    print(part)
    (PARTS | {"record": record})[part]()
