"""Regions' single calls through the command: in every format, merged, by name, and judged."""

import csv
import io
import json
import math
import random
import resource
import shutil
from pathlib import Path

import yaml
from support import (BUILD, HWTALLY, SANITIZED, SOURCE, TOOL, Case, events_of, made_up_document, made_up_event, made_up_result, main,
                     parse, results_of, slow, value)

MARKED = BUILD / "tests/marked_program"


def bucket_of(duration):
    width = max(4, 2 ** (duration.bit_length() - 5))
    return duration // width * width


def exact_percentiles(durations):
    ordered = sorted(durations)
    return {key: ordered[max(0, math.ceil(percent * len(ordered) / 100) - 1)]
            for key, percent in (("min_ns", 0), ("median_ns", 50), ("p90_ns", 90), ("p99_ns", 99), ("max_ns", 100))}


def region_of(durations, path=("frame",)):
    """A result as docs/format.md describes it. Each call has as many faults as nanoseconds."""
    buckets = [bucket_of(duration) for duration in durations]
    bounds = sorted(set(buckets))
    slowest = [dict(at_ns=7, duration_ns=duration, worker="main-1", call=1, events=[dict(name="page-faults", value=duration, status="counted")])
               for duration in sorted(durations, reverse=True)[:5]]
    return made_up_result(list(path), sum(durations), [made_up_event("page-faults", sum(durations))], calls=len(durations),
                          per_call=exact_percentiles(durations), slowest=slowest,
                          histogram=dict(from_ns=bounds, calls=[buckets.count(bound) for bound in bounds]))


def frames(seed, count=2000, stalls=0.0, scale=1.0):
    chance = random.Random(seed)
    return [int(scale * chance.lognormvariate(math.log(100_000), 0.1) * (10 if chance.random() < stalls else 1)) for _ in range(count)]


class Marked(Case):
    def report_of(self, *words, **more):
        if not MARKED.exists():
            self.skipTest("there is no C++ compiler")
        self.run_program(MARKED, *words, env={"HWTALLY_OUTPUT": "marked.json"}, **more)
        return parse(Path("marked.json").read_text())

    def report(self, *words):
        return parse(self.hwtally("report", "--format", "json", *words).stdout)


class Formats(Marked):
    def test_every_format_has_the_percentiles_and_the_slowest_calls(self):
        self.save("a.json", made_up_document([region_of([1000] * 97 + [20_000, 3_000_000, 400_000]) | dict(items=200)]))
        frame = self.report("a.json")["results"][0]
        self.assertEqual([call["duration_ns"] for call in frame["slowest"][:3]], [3_000_000, 400_000, 20_000])
        self.hwtally("report", "a.json", "-o", "a.yaml")
        self.assertEqual(yaml.safe_load(Path("a.yaml").read_text())["results"][0], frame)
        self.assertEqual(self.report("a.yaml")["results"][0], frame)

        row = next(csv.DictReader(io.StringIO(self.hwtally("report", "a.json", "--format", "csv").stdout)))
        self.assertEqual({key: int(row[key]) for key in frame["per_call"]}, frame["per_call"])
        self.assertEqual((row["items"], row["slowest_value"], row["slowest_at_ns"]), ("200", "3000000|400000|20000|1000|1000", "7|7|7|7|7"))

        for name in ("table", "markdown", "html"):
            text = self.hwtally("report", "a.json", "--format", name).stdout
            for part in ("p99", "400.0 us", "3.000 ms", "3,000,000", "200 items", "17,585"):
                self.assertIn(part, text, name)

    def test_the_page_draws_a_bar_for_each_bucket_and_interval(self):
        self.need("node")
        intervals = [made_up_document([region_of([1000, 1000, 5000 * second])]) | dict(time_ns=second * 10**9) for second in (1, 2, 4)]
        Path("a.json").write_text("".join(json.dumps(interval) + "\n" for interval in intervals))
        self.hwtally("report", "a.json", "-o", "a.html")
        drawn = json.loads(self.run_program("node", SOURCE / "tests/cli/draw_charts.js", "a.html").stdout)

        self.assertEqual(len(drawn["Time of a call"]), 4)
        self.assertEqual(drawn["Time of a call over time: the slowest, p99 and median"][:3],
                         ["left:0%;width:25%;height:25%", "left:25%;width:25%;height:50%", "left:50%;width:50%;height:100%"])
        self.assertEqual(len(drawn["In each interval: wall-time"]), 3)
        self.assertIn("▃▅█", self.hwtally("report", "a.json").stdout)

    def test_a_damaged_distribution_is_refused_by_name(self):
        good = region_of([1000, 2000, 3000])
        for key, bad in (("histogram", dict(from_ns=[992], calls=[])), ("histogram", dict(from_ns=[993], calls=[3])),
                         ("histogram", dict(from_ns=[1984, 992], calls=[1, 2])), ("histogram", dict(from_ns=[], calls=[])),
                         ("per_call", good["per_call"] | dict(min_ns=5000)), ("slowest", good["slowest"][::-1])):
            self.save("bad.json", made_up_document([good | {key: bad}]))
            self.assertIn(f'"{key}"', self.hwtally("report", "bad.json", status=2).stderr)

    def test_any_distribution_comes_back_as_it_was_written(self):
        chance = random.Random(14)
        regions = [region_of([int(2 ** chance.uniform(0, top)) - 1 for _ in range(chance.randrange(1, 200))], [str(top)]) for top in range(1, 50)]
        self.hwtally("report", self.save("a.json", made_up_document(regions)), "-o", "a.yaml")
        for written, read in zip(regions, self.report("a.yaml")["results"], strict=True):
            self.assertEqual([read[key] for key in ("per_call", "histogram", "slowest")], [written[key] for key in ("per_call", "histogram", "slowest")])

    def test_formulas_know_items_and_bytes(self):
        self.save("a.json", made_up_document([region_of([1000, 3000]) | dict(items=8, bytes=100), region_of([5], ["other"])]))
        frame, other = self.report("a.json", "-M", "f=page-faults / (Items + bytes / 50)")["results"]
        metrics = {metric["name"]: metric["value"] for metric in frame["metrics"]}
        self.assertEqual([metrics[name] for name in ("f", "wall-time-per-item", "page-faults-per-byte", "items-per-second")], [400, 500, 40, 2e6])
        self.assertEqual(other["metrics"][-1]["reason"], "Items was not measured")

    def test_the_wrapper_reads_and_prints(self):
        self.report_of("recursive")
        lines = self.run_program(MARKED, "overlay", env={"HWTALLY_OUTPUT": "/dev/null"}).stdout.splitlines()
        self.assertEqual(lines[:4], ["0 expression 1", "1 term 1", "thrown at expression", "error 22"])
        self.assertEqual({row["path"] for row in csv.DictReader(lines[4:])}, {"expression", "expression/term"})


class Merging(Marked):
    def test_percentiles_are_those_of_all_the_calls(self):
        parts = [frames(1, 3000), frames(2, 300, scale=40), frames(3, 30, scale=900)]
        names = [self.save(f"{rank}.json", made_up_document([region_of(part) | dict(items=len(part))])) for rank, part in enumerate(parts)]
        everything = sum(parts, [])

        self.hwtally("report", *names[:2], "-o", "first.json")
        for files in (names, ["first.json", names[2]]):
            frame = self.report(*files)["results"][0]
            for key, exact in exact_percentiles(everything).items():
                self.assertAlmostEqual(frame["per_call"][key] / exact, 1, delta=0.032)
            self.assertEqual([(call["duration_ns"], call["events"][0]["value"], call["worker"]) for call in frame["slowest"]],
                             [(duration, duration, "2.json: main-1") for duration in sorted(everything, reverse=True)[:5]])
            self.assertEqual(frame["items"], len(everything))

    def test_a_file_of_the_first_release_merges_and_claims_no_percentiles(self):
        old = shutil.copy(SOURCE / "tests/data/version-1.json", "old.json")
        self.run_program(TOOL, *["begin", "load", "end", "load", "begin", "new", "end", "new"] * 3, env={"HWTALLY_OUTPUT": "new.json"})
        for files in ([old, "new.json"], ["new.json", old]):
            document = self.report(*files)
            results = results_of(document)
            self.assertEqual(results["load"]["calls"], 5)
            self.assertFalse({"per_call", "slowest"} & set(results["load"]))
            self.assertEqual(len(results["new"]["slowest"]), 3)
            self.assertIn("no percentiles", " ".join(document["notes"]))


class ByName(Marked):
    def test_the_main_threads_share_is_among_the_workers(self):
        self.assertEqual(set(results_of(self.report_of("parallel"))), {"solve", "solve/kernel", "kernel"})
        live = parse(self.hwtally("stat", "--regions", "--flat", "--format", "json", MARKED, "parallel").stderr)
        for document in (self.report("--flat", "marked.json"), live):
            kernel = results_of(document)["kernel"]
            spread = events_of(kernel)["page-faults"]["spread"]
            self.assertEqual((kernel["calls"], sum(kernel["histogram"]["calls"]), spread["workers"], len(kernel["workers"])), (10, 10, 6, 6))
            self.assert_faults(value(kernel, "page-faults"), 5500, 5550)
            self.assert_faults(spread["max"], 5000, 5030)

    def test_recursion_is_counted_once(self):
        outermost = results_of(self.report_of("recursive"))["expression"]
        expression, term = self.report("--flat", "marked.json")["results"]
        self.assertEqual((expression["calls"], expression["duration_ns"]), (10, outermost["duration_ns"]))
        self.assertEqual(expression["self_ns"] + term["self_ns"], outermost["duration_ns"])
        self.assert_faults(value(expression, "page-faults"), 1100, 1120)
        self.assert_faults(events_of(expression)["page-faults"]["self"], 1000, 1020)

    def test_files_by_name_and_by_path_do_not_mix(self):
        self.report_of("recursive")
        self.hwtally("report", "--flat", "marked.json", "-o", "flat.json")
        for command in ("report", "diff"):
            self.assertIn("give --flat", self.hwtally(command, "marked.json", "flat.json", status=2).stderr)
        self.hwtally("diff", "--flat", "marked.json", "flat.json")
        self.assertEqual([result["calls"] for result in self.report("--flat", "marked.json", "flat.json")["results"]], [20, 20])


class Gaps(Marked):
    def test_coroutines_and_objects_that_change_threads(self):
        document = self.report_of("coroutines")
        results = results_of(document)
        self.assertEqual({path: events_of(result)["page-faults"]["status"] for path, result in results.items()},
                         {"A": "counted", "A/B": "partial", "request": "partial", "worker": "counted", "later": "counted"})
        self.assert_faults(value(results["worker"], "page-faults"), 2000, 2020)
        self.assertIn("ended before", results["A"]["warning"])
        self.assertRegex(" ".join(document["notes"]), "'B'.*'request'")

    def test_cpu_time_that_no_region_saw(self):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        document = self.report_of("delegate")
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        self.assert_between(document["cpu_ns"], 250e6, 1e9 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) + 1e5)
        self.assertEqual(document["cpu_outside_regions_ns"], max(0, document["cpu_ns"] - value(document["results"][0], "task-clock")))
        self.assertEqual(self.report("marked.json", "marked.json")["cpu_ns"], 2 * document["cpu_ns"])
        self.assertRegex(self.hwtally("stat", "--regions", MARKED, "delegate").stderr, r"No region saw [\d.]+ ms of the program's")

    def test_a_full_ledger_loses_percentiles_before_totals(self):
        def with_small_ledger():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

        self.report_of("recursive")
        document = parse(self.hwtally("stat", "--regions", "--format", "json", MARKED, "names", 1000, 10, preexec_fn=with_small_ledger).stderr)
        regions = document["results"][1:]
        self.assertEqual([(region["calls"], "duration_partial" in region) for region in regions], [(10, False)] * 1000)
        self.assertEqual(("per_call" in regions[0], "per_call" in regions[-1]), (True, False))
        self.assertIn("too full to keep the percentiles", document["notes"][0])

    @slow
    def test_100000_regions_fit_their_memory(self):
        if SANITIZED:
            self.skipTest("a sanitizer's own memory would be counted")
        self.report_of("recursive")
        written = self.stat("env", "HWTALLY_OUTPUT=huge.json", MARKED, "names", 100000, 1)
        self.assert_between(value(written, "max-rss"), 1, 150 << 20)
        self.assert_between(value(self.stat(HWTALLY, "report", "huge.json", "-o", "again.json"), "max-rss"), 1, 300 << 20)
        self.assertEqual(Path("again.json").read_text().count('"per_call"'), 100000)


class Verdicts(Marked):
    def verdicts(self, old, new, judged, status):
        command = made_up_result(["game"], 10**9, [], kind="command")
        for name, durations in (("old.json", old), ("new.json", new)):
            self.save(name, made_up_document([command, region_of(durations)]))
        rows = json.loads(self.hwtally("diff", "--judge", judged, "--format", "json", "old.json", "new.json", status=status).stdout)["comparisons"]
        return [row["verdict"] for row in rows]

    def test_a_tail_moves_the_p99_and_not_the_median(self):
        for name in ("p99", "P99_ns", "median, p99"):
            self.assertEqual(self.verdicts(frames(1), frames(2, 1500, stalls=0.03), name, 1), ["not-judged", "slower"])
        self.assertEqual(self.verdicts(frames(1), frames(2, 1500, stalls=0.03), "median", 0), ["not-judged", "same"])
        self.assertEqual(self.verdicts(frames(2, stalls=0.03), frames(1), "p99", 0), ["not-judged", "faster"])

    def test_chance_and_single_stalls_are_not_slower(self):
        # With one call in a hundred stalled, the p99 is on either side of the step.
        verdicts = {self.verdicts(frames(seed, stalls=0.01), frames(-seed - 99, stalls=0.01), "p99", (0, 3))[1] for seed in range(20)}
        self.assertEqual(verdicts, {"same", "inconclusive"})
        self.assertEqual(self.verdicts(frames(1), frames(2) + [5_000_000], "max", 3)[1], "inconclusive")

    def test_an_old_baseline_has_no_percentile_to_judge(self):
        self.save("old.json", made_up_document([made_up_result(["frame"], 1000, [made_up_event("page-faults", 1)])]))
        self.save("new.json", made_up_document([region_of([1000])]))
        self.assertIn("no old value", self.hwtally("diff", "--judge", "p99", "old.json", "new.json", status=2).stdout)
        self.hwtally("diff", "old.json", "new.json")


if __name__ == "__main__":
    main()
