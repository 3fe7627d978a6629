#!/usr/bin/python3
"""Times --sim beside Cachegrind on real programs, and compares their misses.        simulation.py BUILD [PROGRAM...]"""

import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

STAT = [str(Path(sys.argv[1]).resolve() / "hwtally"), "stat", "--sim", "-o", "ours.json"]
CACHEGRIND = ["valgrind", "--tool=cachegrind", "--cachegrind-out-file=theirs.out"]
OUR_CACHES = ["--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64"]
CONTENDERS = {
    "native": [],
    "none": ["valgrind", "--tool=none"],
    "instructions": [*STAT, "-e", "instructions", "--"],
    "cachegrind": [*CACHEGRIND, "--cache-sim=no", "--branch-sim=no"],
    "all": [*STAT, "--"],
    "cachegrind, all": [*CACHEGRIND, "--cache-sim=yes", "--branch-sim=yes", *OUR_CACHES],
}
PROGRAMS = {
    "gzip": ["gzip", "-c", "words"],
    "sqlite3": ["sqlite3", ":memory:", "create table t(a, b); with recursive n(i) as (select 1 union all select i + 1 from n "
                "where i < 200000) insert into t select i * 7919 % 100003, hex(i) from n; create index x on t(a); "
                "select count(distinct b) from t where a > 500"],
    "python3": ["/usr/bin/python3", "-c", "d = {}\nfor w in open('words').read().split(): d[w] = d.get(w, 0) + len(w)\n"
                "print(len(sorted(d, key=d.get)))"],
    "xz": ["xz", "-1", "-T1", "-c", "words"],
    "perl": ["perl", "-ne", "$n{$_}++ for /(\\w+)/g; END { print scalar(sort keys %n) }", "words"],
    "true": ["true"],
}


def seconds(words: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def misses_beside_cachegrind(command: list[str]) -> str:
    """From the file that Cachegrind has just written with all of its simulations on."""
    text = Path("theirs.out").read_text()
    names, totals = (re.findall(f"^{label}: (.*)", text, re.MULTILINE)[0].split() for label in ("events", "summary"))
    theirs = dict(zip(names, map(int, totals)))
    expected = [theirs["I1mr"], theirs["D1mr"] + theirs["D1mw"], theirs["ILmr"] + theirs["DLmr"] + theirs["DLmw"]]

    # Valgrind's environment has a program load one more library. Ours is given the same, so that it does the same work.
    variables = subprocess.check_output([*CONTENDERS["none"], "-q", "env", "-0"], text=True).split("\0")[:-1]
    events = "L1-icache-load-misses,L1-dcache-load-misses,L1-dcache-store-misses,cache-misses"
    seconds(["env", *variables, *STAT, "-e", events, "--", *command])
    fetches, loads, stores, last = (event["value"] for event in json.loads(Path("ours.json").read_text())["results"][0]["events"])
    return "".join(f"{100 * (ours / truth - 1):+8.2f}%" for ours, truth in zip((fetches, loads + stores, last), expected))


def race(name: str) -> None:
    times: dict[str, list[float]] = {contender: [] for contender in CONTENDERS}
    for _ in range(21 if name == "true" else 5):
        for contender, prefix in CONTENDERS.items():
            times[contender].append(seconds(prefix + PROGRAMS[name]))

    native, none, quick, their_quick, full, their_full = (statistics.median(taken) for taken in times.values())
    print(f"{name:8}{native:7.3f}{none:7.3f} |{quick:7.3f}{their_quick:7.3f}{their_quick / quick:6.2f}x |"
          f"{full:7.3f}{their_full:7.3f}{their_full / full:6.2f}x |{misses_beside_cachegrind(PROGRAMS[name])}", flush=True)


def main() -> None:
    os.environ |= {"PYTHONHASHSEED": "1", "PERL_HASH_SEED": "1"}
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        generator = random.Random(1)
        vocabulary = ["".join(generator.choices("etaoinshrdlucmfw", k=generator.randint(2, 10))) for _ in range(50000)]
        lines = (" ".join(vocabulary[int(50000 * generator.random() ** 3)] for _ in range(10)) for _ in range(70000))
        Path("words").write_text("\n".join(lines))

        print("Seconds                | instructions          | caches and branches   | our misses beside Cachegrind's")
        print("         native   none |  --sim   Cachegrind   |  --sim   Cachegrind   |      L1i      L1d       LL")
        for name in sys.argv[2:] or PROGRAMS:
            race(name)


if __name__ == "__main__":
    main()
