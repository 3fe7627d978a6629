"""`hwtally diff`, and the forms of a comparison, on made-up results."""

import csv
import io
import json
import random
from pathlib import Path

from markdown_it import MarkdownIt
from support import IS_ROOT, Case, events_of, made_up_document, made_up_event, made_up_result, main, parse


class Diff(Case):
    def suite(self, seed, size=1, slower=(), drift=0.003, **machine):
        generator = random.Random(seed)
        results = []
        for index in range(size):
            middle = 100 * (1.1 if index in slower else 1) * generator.gauss(1, drift)
            samples = sorted(generator.gauss(middle, 1) for _ in range(51))
            results.append(made_up_result([f"b{index}"], samples[25], [made_up_event("instructions", 1000)], kind="benchmark", samples=samples))
        return made_up_document(results, **machine)

    def diff(self, old, new, *words, **more):
        return self.hwtally("diff", self.save("old.json", old), self.save("new.json", new), *words, **more)

    def test_unchanged_suites_pass_and_one_regression_does_not(self):
        statuses = [self.diff(self.suite(2 * i, 50), self.suite(2 * i + 1, 50), status=None).returncode for i in range(40)]
        self.assertTrue(statuses.count(1) <= 2 and statuses.count(0) >= 36, statuses)
        rows = csv.DictReader(io.StringIO(self.diff(self.suite(1, 50), self.suite(2, 50, slower=[7]), "--format=csv", status=1).stdout))
        self.assertEqual({row["name"] for row in rows if row["verdict"] == "slower"}, {"b7"})

    def test_drift_between_the_files_is_no_alarm(self):
        self.diff(self.suite(1, 50, drift=0.04), self.suite(2, 50, drift=0.04), status=3)

    def test_a_change_that_the_machine_explains_is_none(self):
        def status(slower, reference):
            return self.diff(self.suite(1) | {"reference_ns": 100}, self.suite(1, slower=slower) | {"reference_ns": reference}, status=None).returncode
        self.assertEqual([status([0], 100), status([0], 110), status([], 110), status([], 90)], [1, 0, 0, 3])

    def test_an_event_that_was_asked_for_is_not_dropped_in_silence(self):
        done = self.hwtally("compare", "-r2", "-e", "page-faults,cs:u", "true", "true", status=3)
        self.assertRegex(done.stderr, r"^hwtally: cs:u is left out: it happens only in the kernel.*\n$")
        self.assertEqual(self.hwtally("compare", "-r2", "true", "true", status=3).stderr, "")

    def test_a_name_to_be_judged_may_hold_commas(self):
        def side(count):
            return made_up_document([made_up_result(["a"], 1000, [made_up_event("cpu/event=1,umask=2/", count), made_up_event("cs", 5)])])
        self.diff(side(1000), side(1000), "--judge", "cs, cpu/event=1,umask=2/")
        self.diff(side(1000), side(2000), "--judge", "cpu/event=1,umask=2/ ,cs", status=1)

    def test_a_clock_speed_is_the_same_machine_and_a_model_is_not(self):
        old = self.suite(1, cpu="Xeon(R) 8175M CPU @ 2.50GHz")
        self.diff(old, self.suite(2, cpu="Xeon(R) 8175M CPU @ 3.10GHz"))
        other = self.suite(2, cpu="Xeon(R) 8259CL CPU @ 2.50GHz")
        self.assertIn("the CPU changed", self.diff(old, other, status=2).stdout)
        self.diff(old, other, "--any-cpu")

    def test_nothing_missing_passes_in_silence(self):
        self.assertIn("missing from the new side", self.diff(self.suite(1, 2), self.suite(1, 1), status=2).stdout)
        self.diff(self.suite(1, 1), self.suite(1, 2), status=2)
        self.diff(self.suite(1, 1), self.suite(1, 2), "--allow-new")
        self.diff(made_up_document([]), made_up_document([]), status=2)
        self.assertIn("was not measured", self.diff(self.suite(1), self.suite(1), "--judge", "wall-time,cycles", status=2).stdout)
        for change, message in (({"mode": "user"}, "mode changed"), ({"source": "callgrind"}, "source changed"), ({"name": "cycles"}, "no new value"),
                                ({"status": "partial"}, "lower bound"), ({"status": "unavailable", "value": None}, "no new value")):
            new = self.suite(1)
            new["results"][0]["events"][0].update(change)
            self.assertIn(message, self.diff(self.suite(1), new, status=2).stdout)

    def test_instructions_are_judged_finely(self):
        new = self.suite(1)
        new["results"][0]["events"][0]["value"] = 1005
        self.assertRegex(self.diff(self.suite(1), new, "--format=markdown", status=1).stdout, r"instructions .*\+0.50%.*\*\*slower\*\*")

    def test_one_measurement_of_time_shows_only_gross_changes(self):
        def once(duration):
            return made_up_document([made_up_result(["phase"], duration, [])])
        self.assertEqual([self.diff(once(1e9), once(time), status=None).returncode for time in (1.01e9, 1.1e9, 1.35e9, 2e9, 0.5e9)], [0, 3, 3, 1, 0])

    def scaled(self, factors, events=(), **more):
        generator = random.Random(sum(factors))
        runs = [sorted(generator.gauss(100 * factor, 0.2) for _ in range(51)) for factor in factors]
        return made_up_document([made_up_result([f"b{index}"], samples[25], list(events), kind="benchmark", samples=samples)
                                 for index, samples in enumerate(runs)]) | more

    def verdicts(self, old, new, *words):
        return [row["verdict"] for row in json.loads(self.diff(old, new, "--format=json", *words, status=None).stdout)["comparisons"]]

    def test_many_slower_results_do_not_excuse_one_another(self):
        for size, factor in ((8, 2), (8, 1.1), (50, 1.1)):
            half = size // 2
            self.assertEqual(self.verdicts(self.scaled([1] * size), self.scaled([1] * half + [factor] * half)), ["same"] * half + ["slower"] * half)
        self.assertEqual(self.verdicts(self.scaled([1] * 8), self.scaled([1, 1, 1.2, 1.3, 1.4, 1.5, 1.7, 2]))[3:], ["slower"] * 5)

    def test_an_unsteady_machine_excuses_up_to_twice_the_time(self):
        old = self.scaled([1] * 8)
        for result in old["results"][:2]:
            result["samples"][40:] = [190] * 11
        self.assertEqual(self.verdicts(old, self.scaled([1] * 4 + [1.8, 1.8, 3, 3]))[2:], ["same"] * 2 + ["inconclusive"] * 2 + ["slower"] * 2)

    def test_a_faster_time_outweighs_only_what_was_not_asked_for(self):
        old, new = (self.scaled([factor], [made_up_event("page-faults", count), made_up_event("instructions", count)])
                    for factor, count in ((1, 100), (0.9, 10000)))
        self.assertEqual([self.verdicts(old, new, *words)[0] for words in ([], ["--judge=wall-time,page-faults"], ["--judge=wall-time,instructions"])],
                         ["faster", "slower", "slower"])

    def test_an_estimate_is_not_taken_as_exact(self):
        def side(count):
            return self.scaled([1], [made_up_event("instructions", count, status="estimated", coverage=0.05)])
        self.assertEqual([self.verdicts(side(1000000), side(count))[0] for count in (1000000, 1003000, 2000000)], ["same", "inconclusive", "slower"])

    def test_report_keeps_the_reference(self):
        files = [self.save(f"{time}.json", self.scaled([1], reference_ns=time)) for time in (100, 140)]
        self.assertEqual([parse(self.hwtally("report", "--format=json", *chosen).stdout)["reference_ns"] for chosen in (files[:1], files)], [100, 120])

    def test_the_noise_of_starting_a_command_is_no_change(self):
        def runs(time):
            return made_up_document([made_up_result(["x"], time, [], kind="command", samples=[time + index for index in range(100)])])
        self.assertEqual([self.verdicts(runs(5e5), runs(time))[0] for time in (5.45e5, 8e5)], ["same", "slower"])
        self.assertEqual(self.verdicts(runs(5e5), runs(5.45e5), "--threshold=3"), ["slower"])

    def test_removed_results_pass_only_when_allowed(self):
        self.assertEqual(self.verdicts(self.suite(1, 2), self.suite(1, 1), "--allow-removed"), ["same", "not-judged"])
        self.diff(self.suite(1, 2), self.suite(1, 1), "--allow-removed")
        self.diff(self.suite(1, 1), self.suite(1, 2), "--allow-removed", status=2)

    def test_markdown_has_the_verdict_then_the_changes_and_folds_the_rest(self):
        done = self.diff(self.scaled([1] * 6), self.scaled([1, 1.2, 1, 0.7, 3, 1]), "-o", "verdict.md", status=1)
        page = MarkdownIt("gfm-like", {"linkify": False}).render(Path("verdict.md").read_text())
        self.assertRegex(page, r"(?s)^<h3>Verdict: slower.*>b4<.*>b3<.*>b1<.*<details><summary>3 unchanged</summary>\s*<table>.*>b0<.*>b2<.*>b5<.*</details>\s*$")
        self.assertRegex(done.stderr, r"(?s)^Verdict: slower.*b4.*b3.*b1")
        self.assertNotIn("b0", done.stderr)

    def test_an_earlier_verdict_does_not_outlive_a_failure(self):
        Path("verdict.json").write_text("stale")
        self.hwtally("diff", "none.json", "none.json", "-o", "verdict.json", status=2)
        self.assertEqual(json.loads(Path("verdict.json").read_text())["verdict"], "cannot-compare")

    def test_root_and_an_ordinary_user_are_not_compared(self):
        self.hwtally("stat", "-o", "root.json", "true")
        self.as_ordinary_user("stat", "-o", "user.json", "true")
        if not IS_ROOT or events_of(parse(Path("user.json").read_text())["results"][0])["page-faults"]["mode"] != "user":
            self.skipTest("this needs root, and a paranoid level of 2")
        self.assertIn("mode changed from all to user", self.hwtally("diff", "root.json", "user.json", status=2).stdout)


if __name__ == "__main__":
    main()
