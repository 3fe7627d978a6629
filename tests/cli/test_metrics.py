"""-M and --judge with metrics, through every command and a benchmark program. Python works the formulas out again."""

import csv
import io
import json
from pathlib import Path

from support import (BENCHMARKS, TOOL, Case, events_of, made_up_document, made_up_event, made_up_result, main, parse,
                     results_of, value)


def metrics_of(result):
    return {metric["name"]: metric for metric in result["metrics"]}


def changes_of(text):
    return {change["name"]: change for change in json.loads(text)["comparisons"][0]["changes"]}


class Stat(Case):
    def test_a_formula_opens_its_events_and_has_their_value(self):
        result = self.stat("-M", "per-ms=(minor-faults - 40) / wall-time * 1e6", "-M", "each = minor-faults / calls", "-r3", TOOL, "faults", 5000)
        faults = value(result, "minor-faults")
        self.assert_faults(faults, 5000, 5300)
        self.assertAlmostEqual(metrics_of(result)["per-ms"]["value"], (faults - 40) / result["duration_ns"] * 1e6)
        self.assertAlmostEqual(metrics_of(result)["each"]["value"], faults)
        self.assertEqual(metrics_of(result)["each"]["status"], "counted")
        self.assertIn("cycles", events_of(result))

    def test_a_built_in_metric_takes_the_place_of_the_default_hardware_events(self):
        names = list(events_of(self.stat("-M", "IPC", "true")))
        self.assertEqual(names[:6], ["task-clock", "context-switches", "cpu-migrations", "page-faults", "instructions", "cycles"])
        self.assertNotIn("branches", names)
        self.assertEqual(list(events_of(self.stat("-e", "cpu-cycles,faults", "-M", "ipc", "true"))), ["cpu-cycles", "faults", "instructions"])

    def test_a_metric_with_no_value_says_why(self):
        metrics = metrics_of(self.stat("-M", "zero=faults / dummy,absent=faults / nosuchpmu/config=1/,negative=0 - faults", "true"))
        self.assertEqual((metrics["zero"]["value"], metrics["zero"]["status"]), (None, "not-counted"))
        self.assertIn("divides by 0", metrics["zero"]["reason"])
        self.assertEqual((metrics["absent"]["value"], metrics["absent"]["status"]), (None, "unavailable"))
        self.assertIn("no PMU of that name", metrics["absent"]["reason"])
        self.assertLess(metrics["negative"]["value"], 0)

    def test_top_down_adds_up_or_says_why_not_and_the_rest_is_counted(self):
        result = self.stat("-M", "topdown", TOOL, "faults", 5000, "loop", 100000000)
        self.assert_faults(value(result, "page-faults"), 5000, 5300)
        shares = [metric for metric in result["metrics"] if metric.get("share")]
        for core_type in {share.get("core_type") for share in shares}:
            own = [share for share in shares if share.get("core_type") == core_type]
            if all(share["value"] is not None for share in own):
                self.assert_between(sum(share["value"] for share in own), 95, 105)
            else:
                self.assertTrue(all(share["reason"] for share in own if share["value"] is None))
        self.assertTrue(shares)

    def test_a_bad_formula_stops_it_before_the_command_runs(self):
        for formula, part in (("x=faults + fualts", "character 10 of its formula ('fualts'): unknown event"),
                              ("x=faults-cs", "a minus needs a blank"), ("x=faults/cs", "an operator needs a blank"),
                              ("x=1 / ipc", "cannot use a metric"), ("x=faults,y=2 * x", "cannot use a metric"),
                              ("x=1,x=2", "two different formulas"), (" ", "needs a metric"), ("topdwon", "did you mean 'topdown'")):
            self.assertIn(part, self.hwtally("stat", "-M", formula, "touch", "ran", status=125).stderr)
        self.assertFalse(Path("ran").exists())

    def test_strict_fails_for_top_down_that_cannot_be_had(self):
        if all(metric["status"] != "unavailable" for metric in self.stat("-M", "topdown2", "true")["metrics"]):
            self.skipTest("this machine has both levels")
        self.assertIn("is unavailable", self.hwtally("stat", "--strict", "-e", "faults", "-M", "topdown2", "true", status=125).stderr)

    def test_every_format_has_it(self):
        self.hwtally("stat", "-e", "faults", "-M", "seven=faults / faults * 7,none=1 / 0", "-o", "out.json", "true")
        for name in ("table", "markdown", "html", "yaml"):
            text = self.hwtally("report", "out.json", "--format", name).stdout
            self.assertRegex(text, r"(?s)seven.*7.*divides by 0")
        rows = {row["event"]: row for row in csv.DictReader(io.StringIO(self.hwtally("report", "out.json", "--format=csv").stdout))}
        self.assertEqual((rows["seven"]["value"], rows["none"]["value"], rows["none"]["status"]), ("7", "", "not-counted"))
        self.assertEqual(self.hwtally("stat", "-x,", "-e", "faults", "-M", "seven=7", "true").stderr.splitlines()[-1], ",,,,,7,seven")

    def test_intervals_and_regions_have_it(self):
        self.hwtally("stat", "-I", 5, "-M", "twice=faults * 2", "-o", "out.json", TOOL, "faults", 500, "sleeps", 20)
        total = parse(self.hwtally("report", "out.json", "--format=json").stdout)["results"][0]
        self.assertEqual(metrics_of(total)["twice"]["value"], 2 * value(total, "page-faults"))

        steps = ["begin", "a", "faults", 300, "end", "a"] * 2
        done = self.hwtally("stat", "--regions", "-M", "each=minor-faults / calls", "--format=json", TOOL, *steps,
                            env={"HWTALLY_METRICS": "major=major-faults + 1"})
        for result in parse(done.stderr)["results"]:
            self.assertEqual(metrics_of(result)["major"]["value"], value(result, "major-faults") + 1)
        self.assert_faults(metrics_of(results_of(parse(done.stderr))["a"])["each"]["value"], 300, 305)

    def test_a_simulated_metric_is_simulated(self):
        self.need("valgrind")
        result = self.stat("--sim", "-M", "spacing=instructions / branches", "/bin/true")
        self.assertEqual(metrics_of(result)["spacing"]["status"], "simulated")
        self.assertAlmostEqual(metrics_of(result)["spacing"]["value"], value(result, "instructions") / value(result, "branches"))


class Saved(Case):
    def file(self, name, faults, cycles=1000, instructions=2000, duration=10**9, **more):
        events = [made_up_event("page-faults", faults, **more), made_up_event("cycles", cycles), made_up_event("instructions", instructions)]
        return self.save(name, made_up_document([made_up_result(["a"], duration, events) | dict(calls=4)]))

    def test_report_derives_a_new_metric_and_keeps_it(self):
        self.hwtally("report", self.file("a.json", 100, status="estimated"), "-M", "each=faults / calls,1=7,true=1e3", "-o", "b.yaml")
        merged = parse(self.hwtally("report", "b.yaml", self.file("c.json", 300), "--format=json").stdout)["results"][0]
        self.assertEqual((metrics_of(merged)["each"]["value"], metrics_of(merged)["each"]["status"]), (50, "estimated"))

        again = parse(self.hwtally("report", "b.yaml", "-M", "each=faults * 3", "-M", "topdown", "--format=json").stdout)["results"][0]
        self.assertEqual(metrics_of(again)["each"]["value"], 300)
        self.assertIn("saved without it", metrics_of(again)["topdown"]["reason"])
        self.assertIn("the nearest is 'cycles'", self.hwtally("report", "a.json", "-M", "x=cylces", status=2).stderr)

    def test_a_bad_formula_in_a_file_is_refused_by_name(self):
        document = json.loads(Path(self.file("a.json", 1)).read_text()) | dict(formulas=[dict(name="x", formula="1 +")])
        self.assertRegex(self.hwtally("report", self.save("bad.json", document), status=2).stderr, 'bad.json: "formulas".*at the end')

    def test_diff_judges_a_metric(self):
        old, more_faults, more_cycles = self.file("old.json", 100), self.file("faults.json", 150, duration=10**8), self.file("cycles.json", 100, cycles=2000)
        done = self.hwtally("diff", old, more_faults, "--judge", "wall-time,each=faults / calls", "--format=json", status=1)
        self.assertEqual([changes_of(done.stdout)["each"][key] for key in ("old", "new", "verdict")], [25, 37.5, "slower"])
        self.hwtally("diff", more_faults, old, "-M", "each=faults / calls", "--judge", "EACH")

        # More instructions per cycle is better, also when the user spells it out.
        for judged in ("ipc", "ipc=instructions / cycles"):
            self.hwtally("diff", old, more_cycles, "--judge", judged, status=1)
            self.hwtally("diff", more_cycles, old, "--judge", judged)

    def test_a_metric_that_cannot_be_judged_fails_only_if_it_is_to_be(self):
        old, new = self.file("old.json", 0), self.file("new.json", 5)
        self.hwtally("diff", old, new, "-M", "x=cycles / faults")
        self.hwtally("diff", old, new, "--judge", "x=cycles / faults", status=2)
        self.assertIn("negative", self.hwtally("diff", old, new, "--judge", "x=faults - cycles", status=2).stdout)

    def test_a_lone_time_in_a_formula_is_as_noisy_as_ever(self):
        old, new = self.file("old.json", 100, duration=10**6), self.file("new.json", 100, duration=2 * 10**6)
        self.hwtally("diff", old, new, "--judge", "each=wall-time / calls", status=3)


class Live(Case):
    def test_compare_judges_each_pairs_metric(self):
        done = self.hwtally("compare", "-r10", "--judge", "kilofaults=minor-faults / 1000", "--format=json", f"{TOOL} faults 1000", f"{TOOL} faults 2000", status=1)
        change = changes_of(done.stdout)["kilofaults"]
        self.assertEqual(len(change["new_samples"]), 10)
        self.assertAlmostEqual(change["new"] - change["old"], 1, delta=0.2)

    def test_a_benchmark_program_takes_both_the_option_and_the_variable(self):
        done = self.run_program(BENCHMARKS, "--only", "paused", "--time=0.01", "-M", "twice=minor-faults * 2 / calls", "--format=json",
                                env={"HWTALLY_METRICS": "more=page-faults + 10"})
        result = parse(done.stdout)["results"][0]
        self.assertAlmostEqual(metrics_of(result)["twice"]["value"], 2 * value(result, "minor-faults"))
        self.assertAlmostEqual(metrics_of(result)["more"]["value"], value(result, "page-faults") + 10)
        self.assert_faults(value(result, "minor-faults"), 2.9, 3.1)

    def test_two_builds_are_compared_on_a_metric(self):
        done = self.hwtally("compare", "--bench", "--filter", "paused", "-r8", "--judge", "twice=minor-faults * 2", "--threshold=20",
                            "--format=json", BENCHMARKS, BENCHMARKS)
        self.assert_faults(changes_of(done.stdout)["twice"]["new"], 5.8, 6.2)

        done = self.hwtally("compare", "--bench", "--filter", "paused", "-r8", "--judge", "own", "--threshold=20", "--format=json",
                            *[f"env 'HWTALLY_METRICS=own=minor-faults * 3' {BENCHMARKS}"] * 2)
        self.assert_faults(changes_of(done.stdout)["own"]["new"], 8.7, 9.3)


if __name__ == "__main__":
    main()
