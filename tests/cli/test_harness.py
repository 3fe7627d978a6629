"""The benchmark harness, and `compare --bench` with it. Verdicts go by page faults, or by costs that dwarf any noise."""

import csv
import io
import json
import signal
from pathlib import Path

from support import (BENCHMARKS, BUILD, HWTALLY, SANITIZED, SOURCE, Case, events_of, main, on_terminal, parse, results_of,
                     value, with_default_interrupt)

ADDED = BUILD / "tests/added_benchmarks"
BY_FAULTS = ["--judge", "page-faults", "-e", "page-faults", "--format=json"]


def verdicts_of(report):
    return {row["name"]: row["verdict"] for row in report["comparisons"]}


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
        self.assertEqual(list(self.measure("--filter", "mpt", "--filter", "2000")), ["rounds/2000", "empty"])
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

    def test_two_builds_and_a_missing_benchmark(self):
        def compare(new, *words, **more):
            return json.loads(self.hwtally("compare", "--bench", *BY_FAULTS, *words, BENCHMARKS, new, **more).stdout)
        self.assertEqual(verdicts_of(compare(BENCHMARKS, "--filter", "paused", "--threshold=20")), {"paused": "same"})
        report = compare(f"{BENCHMARKS} --filter rounds/1000", "--filter", "rounds/1", "-r1", status=2)
        self.assertIn("missing from the new side", report["comparisons"][1]["note"])
        self.assertIn("wrote no results", self.hwtally("compare", "--bench", "true", "true", status=2).stderr)


class Added(Case):
    def setUp(self):
        super().setUp()
        if not ADDED.exists():
            self.skipTest("there is no C++ compiler")

    def measure(self, *words, **more):
        return results_of(parse(self.run_program(ADDED, "--format=json", *words, **more).stdout))

    def test_a_name_is_copied_and_a_context_arrives(self):
        results = self.measure("--filter=faults", "--time=0.01", "--iterations=100")
        self.assertEqual(list(results), ['faults, "7"'])
        self.assert_faults(value(results['faults, "7"'], "page-faults"), 6.9, 7.1)

    def test_every_kind_of_loop_costs_nothing_and_keep_copies_nothing(self):
        if SANITIZED or not (BUILD / "hwtally-sim").exists():
            self.skipTest("this needs the simulated PMU")
        results = self.measure("--filter=nops", "--sim", "-e", "instructions", "--iterations=4096")
        self.assertEqual([value(result, "instructions") for result in results.values()], [3] * 4)

    def test_keep_copies_nothing_in_c_with_either_compiler(self):
        if SANITIZED or not (BUILD / "hwtally-sim").exists():
            self.skipTest("this needs the simulated PMU")
        for compiler in ("gcc", "clang-22"):
            self.need(compiler)
            self.run_program(compiler, "-O2", "-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{SOURCE}/include",
                             SOURCE / "tests/simulated/keep.c", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lhwtally", "-o", "keep")
            done = self.run_program("./keep", "--sim", "-e", "instructions", "--iterations=4096", "--format=json")
            self.assertEqual(value(results_of(parse(done.stdout))["large"], "instructions"), 1)

    def test_own_counters_are_saved_and_judged(self):
        events = events_of(self.measure("--only=counters", "--time=0.01")["counters"])
        self.assertEqual([events["probes"][key] for key in ("value", "status", "source")], [2.5, "counted", "program"])
        self.assertEqual((events["ratio"]["value"], events["ratio"]["status"]), (None, "not-counted"))
        self.hwtally("compare", "--bench", "--filter=counters", "--judge=probes", ADDED, f"env PROBES=1 {ADDED}", status=1)
        self.assertIn("has the name of another", self.run_program(ADDED, "--only=troubled", env={"TROUBLE": "clash"}, status=2).stderr)

    def test_a_skip_is_reported_and_is_no_failure(self):
        self.run_program(ADDED, "--only=skipped", "--only=counters", "--time=0.001", "-o", "saved.json")
        self.assertEqual(results_of(parse(Path("saved.json").read_text()))["skipped"]["skipped"], "there is no GPU")
        for format_name in ("table", "csv", "markdown", "html", "yaml"):
            self.assertIn("there is no GPU", self.hwtally("report", "saved.json", f"--format={format_name}").stdout)
        self.hwtally("diff", "saved.json", "saved.json", "--judge=probes")

        words = ["compare", "--bench", *BY_FAULTS, "--filter=skipped", "--filter=troubled", "--filter=faults", "--threshold=20", ADDED]
        self.assertEqual(verdicts_of(json.loads(self.hwtally(*words, f"env TROUBLE=skip {ADDED}", status=2).stdout)),
                         {'faults, "7"': "same", "skipped": "not-judged", "troubled": "cannot-compare"})
        self.hwtally(*words, f"env TROUBLE=skip {ADDED}", "--allow-removed")

    def test_a_slow_set_up_is_not_repeated_and_the_sides_share_no_variable(self):
        report = json.loads(self.run_program(ADDED, "--compare", "slow_set_up/10", "slow_set_up/20", *BY_FAULTS, status=1).stdout)
        self.assert_between(report["comparisons"][0]["changes"][1]["effect_percent"], 70, 105)
        self.assertLessEqual(Path("set-ups").read_text().split().count("10"), 3)

        Path("set-ups").unlink()
        self.hwtally("compare", "--bench", *BY_FAULTS, "--threshold=20", "--filter=slow_set_up/10", ADDED, ADDED)
        self.assertEqual(Path("set-ups").read_text().split(), ["10"] * 4)

    def test_a_counter_that_follows_a_slow_set_up_and_the_loop_can_be_judged(self):
        self.hwtally("compare", "--bench", "--judge=pages", "-r8", "--filter=slow_set_up/10", ADDED, ADDED)

    def test_an_iterations_cost_includes_what_is_amortised_and_what_blocks(self):
        """A cost of 200 ms follows every 10 ms of cheap iterations."""
        results = self.measure("--filter=late")
        self.assertGreater(results["late/cost"]["duration_ns"], 3 * results["late/none"]["duration_ns"])
        self.run_program(ADDED, "--compare", "late/none", "late/cost", status=1)
        self.hwtally("compare", "--bench", "--filter=late/none", "--time=0.3", "--threshold=50", ADDED, f"env LATE_COST=1 {ADDED}", status=1)

    def test_one_thread_uses_at_most_one_cpu(self):
        result = self.measure("--only=sleeps_while_paused", "--time=0.02")["sleeps_while_paused"]
        self.assertLessEqual(value(result, "task-clock"), 1.1 * result["duration_ns"] + 50)

    def test_an_exception_costs_only_its_benchmark(self):
        Path("saved.json").write_text("stale")
        done = self.run_program(ADDED, "--only=troubled", "--only=counters", "--time=0.001", "-osaved.json", env={"TROUBLE": "throw"}, status=2)
        saved = parse(Path("saved.json").read_text())
        self.assertEqual((list(results_of(saved)), saved["notes"]), (["counters"], ["troubled failed: the disk is full"]))
        self.assertIn("the disk is full", done.stderr)

        for words in (["--only=troubled"], ["--compare", "counters", "troubled"]):
            Path("saved.json").write_text("stale")
            self.run_program(ADDED, *words, "-osaved.json", env={"TROUBLE": "throw"}, status=2)
            self.assertIn("the disk is full", Path("saved.json").read_text())

    def test_a_failure_in_one_build_costs_only_its_row(self):
        for trouble, message in (("throw", "the disk is full"), ("abort", "signal 6")):
            done = self.hwtally("compare", "--bench", *BY_FAULTS, "--filter=troubled", "--filter=faults", "--threshold=20", ADDED,
                                f"env TROUBLE={trouble} {ADDED}", status=2)
            self.assertEqual(verdicts_of(json.loads(done.stdout)), {'faults, "7"': "same", "troubled": "cannot-compare"})
            self.assertTrue(message in done.stdout and message in done.stderr, done)

    def test_ctrl_c_reports_what_was_measured_and_then_kills(self):
        done = self.run_program(ADDED, "--only=troubled", "--only=counters", "--format=csv", env={"TROUBLE": "interrupt"},
                                preexec_fn=with_default_interrupt, status=-signal.SIGINT)
        self.assertEqual({row["name"] for row in csv.DictReader(io.StringIO(done.stdout))}, {"counters"})

    def test_progress_is_shown_only_on_a_terminal(self):
        runs = [[ADDED, "--only=counters"], [HWTALLY, "compare", "--bench", "--filter=counters", "-r2", ADDED, ADDED]]
        if not SANITIZED and (BUILD / "hwtally-sim").exists():
            runs.append([ADDED, "--only=counters", "--sim", "--iterations=10"])
        for words in runs:
            self.assertRegex(on_terminal(*words), r"(?s)^\r\[ +\] +0% counters.*\r\x1b\[K$")
            self.assertEqual(self.run_program(*words, status=None).stderr, "")


if __name__ == "__main__":
    main()
