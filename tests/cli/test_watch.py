"""Regions while the program runs: `stat --regions` with -I and -p."""

import contextlib
import os
import signal
import subprocess
from collections import Counter
from pathlib import Path

from support import (BUILD, HWTALLY, IS_ROOT, SANITIZED, TOOL, Case, events_of, main, parse, results_of, text_so_far, value,
                     with_default_interrupt)

MARKED = BUILD / "tests/marked_program"
EVENTS = "task-clock,context-switches,page-faults"


def regions_of(document):
    return {path: result for path, result in results_of(document).items() if result["kind"] == "region"}


def sums_of(documents):
    """All that must add up, by path."""
    sums = Counter()
    for document in documents:
        for path, region in regions_of(document).items():
            sums.update({(path, key): region.get(key, 0) for key in ("calls", "duration_ns", "items")})
            sums.update({(path, event["name"]): event["value"] for event in region["events"]})
            sums.update({(path, bound): calls for bound, calls in zip(region["histogram"]["from_ns"], region["histogram"]["calls"])})
    return sums


def intervals_in(name):
    return [parse(line) for line in text_so_far(name).splitlines(keepends=True) if line.endswith("\n")]


class Watched(Case):
    def setUp(self):
        super().setUp()
        if not MARKED.exists():
            self.skipTest("there is no C++ compiler")

    def assert_faults(self, number, least, most):
        """ThreadSanitizer's own faults are several times the program's."""
        self.assert_between(number, least, 10 * most if SANITIZED else most)

    @contextlib.contextmanager
    def server(self, *before, name="serve", **variables):
        with subprocess.Popen([*before, MARKED, name], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                              text=True, env=os.environ | variables) as process:
            self.assertEqual(process.stdout.readline(), "ready\n")
            yield process

    def request(self, server, faults):
        print(faults, file=server.stdin, flush=True)
        self.assertEqual(server.stdout.readline(), "done\n")

    def wait_for_an_interval(self, name):
        """One that has begun and ended since this was called."""
        count = text_so_far(name).count("\n")
        self.wait_until(lambda: text_so_far(name).count("\n") > count + 1)


class Intervals(Watched):
    def test_they_add_up_to_the_totals_under_threads_and_forks(self):
        self.run_until(lambda: text_so_far("i.json").count('"main","frame","quiet"],"machine"') > 20, HWTALLY, "stat", "--regions", "-I", 10,
                       "-e", EVENTS, "-o", "i.json", "env", "HWTALLY_OUTPUT=own.json", MARKED, "busy")
        own = parse(Path("own.json").read_text())
        intervals = intervals_in("i.json")
        self.assertEqual(len(regions_of(own)["main"]["workers"]), 4)
        self.assertEqual(sums_of(intervals), sums_of([own]))

        for frame in filter(None, (regions_of(interval).get("main/frame") for interval in intervals)):
            self.assertEqual((frame.get("items", 0), events_of(frame)["page-faults"]["status"]), (2 * frame["calls"], "counted"))

        for region in (region for interval in intervals for region in regions_of(interval).values()):
            self.assertEqual(sum(region["histogram"]["calls"]), region["calls"])

        summed = parse(self.hwtally("report", "i.json", "--format", "json").stdout)
        self.assertEqual(sums_of([summed]), sums_of([own]))
        for path, region in regions_of(own).items():
            again = regions_of(summed)[path]
            self.assertEqual((again["self_ns"], again["slowest"][0], again["per_call"]["min_ns"]),
                             (region["self_ns"], region["slowest"][0] | dict(at_ns=again["slowest"][0]["at_ns"]), region["per_call"]["min_ns"]))

    def test_each_has_its_own_slowest_call(self):
        with self.server(HWTALLY, "stat", "--regions", "-I", "10", "-o", "i.json") as server:
            for faults in [4000] * 6 + [10]:
                self.wait_for_an_interval("i.json")
                self.request(server, faults)
        last = [regions_of(interval)["request"] for interval in intervals_in("i.json") if regions_of(interval)][-1]
        self.assertEqual((last["calls"], last["slowest"][0]["call"], last["per_call"]["max_ns"]), (1, 8, last["duration_ns"]))
        self.assert_faults(value(last["slowest"][0], "page-faults"), 10, 12)

    def test_a_call_that_is_cut_short_is_in_the_last(self):
        self.hwtally("stat", "--regions", "-I", 1, "-o", "i.json", TOOL, "begin", "outer", "begin", "inner", "faults", 100, "end", "inner",
                     "sleeps", 100, "raise", 9, status=128 + 9)
        intervals = intervals_in("i.json")
        sums = sums_of({**interval, "results": [result | dict(events=[events_of(result)["page-faults"]]) for result in interval["results"]]}
                       for interval in intervals)
        self.assertEqual((sums["outer", "calls"], sums["outer", "page-faults"]), (1, sums["outer/inner", "page-faults"]))
        self.assertIn("still open", regions_of(intervals[-1])["outer"]["duration_partial"])

    def test_tables_and_flat_views_stream_too(self):
        self.assertRegex(self.hwtally("stat", "--regions", "--flat", "-I", 100000, MARKED, "recursive").stderr, r"\nexpression +10 ")


class Attached(Watched):
    @contextlib.contextmanager
    def watching(self, server, *words):
        with subprocess.Popen([HWTALLY, "stat", "--regions", "-p", str(server.pid), "-o", "i.json", *words],
                              preexec_fn=with_default_interrupt) as stat:
            try:
                yield stat
            finally:
                stat.send_signal(signal.SIGINT)

    def test_it_has_the_calls_since_it_came_and_takes_none_away(self):
        with self.server(HWTALLY_OUTPUT="own.json", HWTALLY_EVENTS=EVENTS) as server:
            with self.watching(server, "-I", "10"):
                self.wait_for_an_interval("i.json")
                for faults in (100, 200, 300):
                    self.request(server, faults)
            self.request(server, 1000)
        sums = sums_of(intervals_in("i.json"))
        self.assertEqual(sums["request", "calls"], 3)
        self.assert_faults(sums["request", "page-faults"], 600, 610)

        own = regions_of(parse(Path("own.json").read_text()))["request"]
        self.assertEqual(sorted(call["call"] for call in own["slowest"]), [1, 2, 3, 4, 5])

    def test_it_follows_a_new_session_and_ends_with_the_process(self):
        with self.server(name="serve-in-session", HWTALLY_EVENTS=EVENTS) as server, self.watching(server, "-I", "10") as stat:
            for faults in (100, 0, 200):
                self.wait_for_an_interval("i.json")
                self.request(server, faults)
            self.wait_for_an_interval("i.json")
            server.stdin.close()
            self.assertEqual(stat.wait(), 0)
        self.assert_faults(sums_of(intervals_in("i.json"))["request", "page-faults"], 300, 310)

    def test_forked_workers_are_counted_once(self):
        with subprocess.Popen([MARKED, "busy"], stdin=subprocess.PIPE, env=os.environ | dict(HWTALLY_OUTPUT="/dev/null")) as busy:
            children = Path(f"/proc/{busy.pid}/task/{busy.pid}/children")
            if not children.exists():
                self.skipTest("this kernel does not list a process's children")
            self.wait_until(children.read_text)

            def threads_seen(pids):
                text = self.hwtally("stat", "--regions", "--format", "json", "-p", pids, "sleep", 0.05).stderr
                return len(regions_of(parse(text)).get("main/frame", {}).get("workers", []))

            child = children.read_text().split()[0]
            for pids, threads in ((busy.pid, 4), (f"{busy.pid},{child}", 4), (child, 2)):
                self.wait_until(lambda: threads_seen(pids) == threads)

    def test_refusals_name_their_cause(self):
        with self.server() as dormant:
            self.assertIn("are not awake", self.hwtally("stat", "--regions", "-p", dormant.pid, status=125).stderr)
        self.assertIn("no process", self.hwtally("stat", "--regions", "-p", dormant.pid, status=125).stderr)
        self.assertIn("needs --regions", self.hwtally("stat", "--flat", "true", status=125).stderr)

    def test_another_user_gets_no_access(self):
        if not IS_ROOT:
            self.skipTest("this needs root, to be two users")
        with self.server(HWTALLY_OUTPUT="/dev/null") as server:
            self.assertIn("not this user's to read", self.as_ordinary_user("stat", "--regions", "-p", server.pid, status=125).stderr)


if __name__ == "__main__":
    main()
