"""The benchmark harness, compare and diff. No verdict here depends on how long something really took."""

import csv
import io
import json
import os
import random
from pathlib import Path

from support import (BENCHMARKS, HWTALLY, IS_ROOT, SANITIZED, TOOL, Case, events_of, made_up_document, made_up_event,
                     made_up_result, main, parse, results_of, value)

BY_FAULTS = ["--judge", "page-faults", "-e", "page-faults", "--format=json"]


class Harness(Case):
    def measure(self, *words, **more):
        return results_of(parse(self.run_program(BENCHMARKS, "--format=json", "--time=0.01", *words, **more).stdout))

    def test_set_up_and_pauses_are_left_out_and_threads_are_not(self):
        if SANITIZED:
            self.skipTest("a sanitizer takes faults of its own")
        # Batches that were sized by time could be so few and small that one stray fault would move the mean.
        results = self.measure("--iterations=100")
        self.assert_between(value(results["paused"], "page-faults"), 3, 3.05)
        self.assert_between(value(results["threaded"], "page-faults"), 50, 60)
        rounds = results["rounds/1000"]
        self.assertLessEqual(rounds["interval"][0], rounds["duration_ns"])
        self.assertAlmostEqual({m["name"]: m["value"] for m in rounds["metrics"]}["items-per-second"] * rounds["duration_ns"] / 1e12, 1)

    def test_choosing_benchmarks(self):
        self.assertEqual(self.run_program(BENCHMARKS, "--list", "--filter", "ROUNDS/1*").stdout.split(), ["rounds/1000", "rounds/1005"])
        self.assertEqual(list(self.measure("--filter", "mpt")), ["empty"])
        self.assertIn("no benchmark matches", self.run_program(BENCHMARKS, "--filter", "zzz", status=2).stderr)
        self.assertIn("did you mean 'empty'", self.run_program(BENCHMARKS, "--compare", "emty", "empty", status=2).stderr)

    def test_a_failing_benchmark_is_an_error_and_the_rest_still_run(self):
        for trouble, message in (("fail", "the input is missing"), ("break", "to its end")):
            done = self.run_program(BENCHMARKS, "--filter", "*le*", "--format=json", "--time=0.001", env={"TROUBLE": trouble}, status=2)
            self.assertIn(message, done.stderr)
            self.assertEqual(list(results_of(parse(done.stdout))), ["variable"])

    def test_two_benchmarks_in_turns(self):
        report = json.loads(self.run_program(BENCHMARKS, "--compare", "paused", "threaded", *BY_FAULTS, status=1).stdout)
        change = report["comparisons"][0]["changes"][1]
        self.assertEqual((change["verdict"], len(change["old_samples"])), ("slower", len(change["new_samples"])))


class Compare(Case):
    def compare(self, old, new, *words, **more):
        return json.loads(self.hwtally("compare", *BY_FAULTS, *words, old, new, **more).stdout)

    def test_verdicts_and_exit_statuses(self):
        small, large = f"{TOOL} faults 5000", f"'{TOOL}' faults \"6000\""
        self.assertEqual(self.compare(small, large, status=1)["verdict"], "slower")
        self.assertEqual(self.compare(large, small)["verdict"], "faster")
        self.assertEqual(self.compare(small, small)["verdict"], "same")
        self.assertEqual(self.compare(small, large, "--threshold", "30%")["verdict"], "same")
        self.assertEqual(self.compare(small, large, "--runs", 3, status=3)["verdict"], "inconclusive")

    def test_runs_alternate_after_their_preparation_and_warm_up(self):
        self.compare("echo a >>log", "echo b >>log", "--shell", "-r4", "-w2", "--prepare", "printf p >>log", status=3)
        order = Path("log").read_text().replace("\n", "")
        self.assertRegex(order, "^(papb){2}(papbpbpa|pbpapapb){2}$")

    def test_words_stay_text_and_failures_are_errors(self):
        self.compare("touch $HOME* 'a b;c'", "true", "-r1", status=3)
        self.assertEqual(sorted(os.listdir()), ["$HOME*", "a b;c"])
        for new, message in (("false", "false failed with exit status 1"), ("true | true", "needs a shell"), ("'true", "quote is left open"),
                             ("no-such-program", "not found"), (f"{TOOL} raise 9", "killed by signal 9"), (" ", "empty")):
            done = self.hwtally("compare", "true", new, status=2)
            self.assertTrue(message in done.stderr and not done.stdout, done.stderr)

    def test_two_builds_and_a_missing_benchmark(self):
        report = self.compare(BENCHMARKS, BENCHMARKS, "--bench", "--filter", "paused", "--threshold=20")
        self.assertEqual([(row["name"], row["verdict"]) for row in report["comparisons"]], [("paused", "same")])
        Path("fewer").write_text(f'#!/bin/sh\nexec {BENCHMARKS} "$@" --filter rounds/1000\n')
        Path("fewer").chmod(0o755)
        report = self.compare(BENCHMARKS, "./fewer", "--bench", "--filter", "rounds/1", "-r1", status=2)
        self.assertIn("missing from the new side", report["comparisons"][1]["note"])
        self.assertIn("wrote no results", self.hwtally("compare", "--bench", "true", "true", status=2).stderr)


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
        self.assertEqual([self.diff(once(1e9), once(time), status=None).returncode for time in (1.01e9, 1.1e9, 2e9, 0.5e9)], [0, 3, 1, 0])

    def test_root_and_an_ordinary_user_are_not_compared(self):
        self.hwtally("stat", "-o", "root.json", "true")
        self.as_ordinary_user("stat", "-o", "user.json", "true")
        if not IS_ROOT or events_of(parse(Path("user.json").read_text())["results"][0])["page-faults"]["mode"] != "user":
            self.skipTest("this needs root, and a paranoid level of 2")
        self.assertIn("mode changed from all to user", self.hwtally("diff", "root.json", "user.json", status=2).stdout)


if __name__ == "__main__":
    main()
