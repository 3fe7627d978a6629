#!/usr/bin/python3
"""Times the hwtally command beside its peers.        commands.py BUILD"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUILD = Path(sys.argv[1]).resolve()
HWTALLY = BUILD / "hwtally"
TRACEPOINTS = "kmem:*,sched:*"


def run(*words, **more):
    """Seconds until the command has ended and its pipes have closed, and its peak memory in MiB."""
    start = time.perf_counter()
    with subprocess.Popen([str(word) for word in words], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **more) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{words[:4]} failed: {output[-500:]}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def race(title, rounds, contenders, divisor=1, rest=0.0):
    times = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, words in contenders.items():
            time.sleep(rest)
            times[name].append(run(*words)[0] / divisor)
    print(title)
    ours = statistics.median(next(iter(times.values())))
    for name, taken in times.items():
        print(f"  {name:46} {1000 * statistics.median(taken):10.3f} ms {statistics.median(taken) / ours:9.2f}x", flush=True)


def beside_perf(title, rounds, *options, **more):
    race(title, rounds, {"hwtally": [HWTALLY, "stat", *options], "perf": ["perf", "stat", *options]}, **more)


def time_stat():
    beside_perf("stat -- true", 101, "--", "true")
    race("stat -r 500 -- true, for each run", 11, {"hwtally": [HWTALLY, "stat", "-r", 500, "true"],
                                                   "hyperfine -N, which counts nothing": ["hyperfine", "-N", "-r", 500, "true"],
                                                   "perf": ["perf", "stat", "-r", 500, "true"]}, divisor=500)
    beside_perf("stat with 150 events", 21, "-e", ",".join(["faults"] * 150), "true")
    sleepers = "import sys, threading\nfor _ in range(999): threading.Thread(target=threading.Event().wait, daemon=True).start()\nprint(flush=True); sys.stdin.read()"
    with subprocess.Popen([sys.executable, "-c", sleepers], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as target:
        target.stdout.readline()
        beside_perf("stat -p of 1,000 threads", 7, "-p", target.pid, "--", "true")
        beside_perf("stat --per-thread -p of 1,000 threads", 7, "--per-thread", "-p", target.pid, "--", "true")


def time_tracepoints():
    # The rest lets the kernel finish closing the last run's tracepoints.
    beside_perf(f"stat -e '{TRACEPOINTS}' -- true, into a pipe", 3, "-e", TRACEPOINTS, "true", rest=5)
    race("Five of those back to back", 1, {name: ["sh", "-c", f"for i in 1 2 3 4 5; do {program} stat -e '{TRACEPOINTS}' true; done"]
                                           for name, program in (("hwtally", HWTALLY), ("perf", "perf"))}, rest=5)
    race("list", 3, {"hwtally": [HWTALLY, "list"], "perf": ["perf", "list"]})


def time_report():
    steps = [word for i in range(100) for word in ("begin", f"region-{i}", "faults", 2, "end", f"region-{i}")]
    run(BUILD / "tests/workload_tool", *steps, env=os.environ | {"HWTALLY_OUTPUT": "rank.json"})
    text = Path("rank.json").read_text()
    host = json.dumps(json.loads(text)["machines"][0]["host"])
    print(f"report, of files of 100 regions and {len(text) // 1024} KiB")
    for rank in range(10000):
        if rank < 1000:
            Path(f"{rank}.json").write_text(text.replace(host, f'"node{rank}"', 1))
        else:
            os.link(f"{rank % 1000}.json", f"{rank}.json")
    for count in (10, 1000, 10000):
        seconds, memory = run(HWTALLY, "report", "-o", "merged.json", *(f"{rank}.json" for rank in range(count)))
        print(f"  {count:6} files {seconds:8.2f} s {memory:8.1f} MiB", flush=True)
    steps = [word for i in range(10000) for word in ("begin", f"r{i}", "end", f"r{i}")]
    run(BUILD / "tests/workload_tool", *steps, env=os.environ | {"HWTALLY_OUTPUT": "large.json"})
    race("One file of 10,000 regions", 3, {name: [HWTALLY, "report", "large.json", "--format", name]
                                           for name in ("json", "table", "yaml", "csv", "markdown", "html")} |
         {"diff with itself": [HWTALLY, "diff", "large.json", "large.json"]})


def time_large_report() -> None:
    print("100,000 regions")
    for ending in ("json", "txt", "html"):
        written = run(BUILD / "tests/hosts/host", "names", 100000, env=os.environ | {"HWTALLY_OUTPUT": f"huge.{ending}"})
        read = run(HWTALLY, "report", "huge.json", "-o", f"again.{ending}")
        print(f"  {ending:5} marked and written {written[0]:6.2f} s {written[1]:6.1f} MiB,"
              f" read from JSON and written {read[0]:6.2f} s {read[1]:6.1f} MiB", flush=True)


with tempfile.TemporaryDirectory() as directory:
    os.chdir(directory)
    if shutil.which("perf") and shutil.which("hyperfine"):
        time_stat()
    if os.access("/sys/kernel/tracing/events", os.R_OK):
        time_tracepoints()
    time_report()
    time_large_report()
