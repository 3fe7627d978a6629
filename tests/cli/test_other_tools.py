"""Google Benchmark's programs and files, and hyperfine's files. The installed releases are run, and data/ has files of newer ones."""

import json
import statistics
from pathlib import Path

from support import BUILD, SOURCE, Case, events_of, main, parse, results_of, value

GOOGLE = BUILD / "tests/google_benchmarks"
ODD_NAME = "map<int[2]>::find(*a|b+)/manual_time"


class WithGoogle(Case):
    def setUp(self):
        super().setUp()
        if not GOOGLE.exists():
            self.skipTest("Google Benchmark is not installed")


class GooglePrograms(WithGoogle):
    def compare(self, change, *words, **more):
        done = self.hwtally("compare", "--bench", "--judge=wall-time", "--format=json", *words, GOOGLE, f"env CHANGE={change} {GOOGLE}", **more)
        return {row["name"]: row for row in json.loads(done.stdout)["comparisons"]}

    def test_only_the_changed_benchmark_is_slower(self):
        rows = self.compare("slower", status=1)
        self.assertEqual({name: row["verdict"] for name, row in rows.items()},
                         {ODD_NAME: "slower", "troubled/manual_time": "same", "in_ms/manual_time": "same"})
        self.assertAlmostEqual(rows[ODD_NAME]["changes"][0]["effect_percent"], 10, places=3)
        self.assertAlmostEqual(rows["in_ms/manual_time"]["changes"][0]["old"], 2e6, places=1)

    def test_filters_add_up(self):
        self.assertEqual(list(self.compare("none", "--filter=MAP", "--filter", "in_*")), [ODD_NAME, "in_ms/manual_time"])

    def test_a_failure_costs_only_its_row(self):
        for change, message in (("error", "the disk is full"), ("abort", "signal 6")):
            rows = self.compare(change, status=2)
            self.assertEqual([row["verdict"] for row in rows.values()], ["same", "cannot-compare", "same"])
            self.assertIn(message, rows["troubled/manual_time"]["note"])

    def test_a_removed_benchmark_passes_only_when_allowed(self):
        self.assertIn("--allow-removed", self.compare("removed", status=2)["in_ms/manual_time"]["note"])
        self.compare("removed", "--allow-removed")

    def test_what_cannot_be_counted_is_refused(self):
        self.assertIn("-e needs", self.hwtally("compare", "--bench", "-ecs", GOOGLE, GOOGLE, status=2).stderr)
        if (BUILD / "hwtally-sim").exists():
            self.assertIn("--sim cannot", self.hwtally("compare", "--bench", "--sim", GOOGLE, GOOGLE, status=2).stderr)


class GoogleFiles(WithGoogle):
    def run_to(self, name, change, *words):
        self.run_program(GOOGLE, "--benchmark_min_time=0.001", f"--benchmark_out={name}", *words, env={"CHANGE": change})
        return name

    def test_repetitions_are_samples(self):
        old, new = (self.run_to(f"{change}.json", change, "--benchmark_repetitions=6") for change in ("none", "slower"))
        result = results_of(parse(self.hwtally("report", old, "--format=json").stdout))["in_ms/manual_time"]
        self.assertEqual((round(result["duration_ns"]), len(result["samples"]), value(result, "probes"), round(result["bytes"])), (2e6, 6, 3, 64))
        self.hwtally("diff", "--judge=wall-time", old, old)
        self.assertIn("1 slower, 2 same", self.hwtally("diff", "--judge=wall-time", old, new, status=1).stdout)

    def test_aggregates_alone_give_their_mean(self):
        name = self.run_to("a.json", "none", "--benchmark_repetitions=3", "--benchmark_report_aggregates_only=true")
        results = results_of(parse(self.hwtally("report", name, "--format=json").stdout))
        self.assertEqual([round(result["duration_ns"]) for result in results.values()], [1e4, 1e4, 2e6])

    def test_a_benchmark_that_failed_on_both_sides_does_not_pass(self):
        name = self.run_to("a.json", "error")
        self.assertIn("the disk is full", self.hwtally("diff", name, name, status=2).stdout)


class SavedFiles(Case):
    def report(self, path):
        return results_of(parse(self.hwtally("report", path, "--format=json").stdout))

    def check_hyperfine(self, path):
        theirs = json.loads(Path(path).read_text())["results"]
        ours = list(self.report(path).values())
        self.assertEqual([result["name"] for result in ours], ["true", "true #2", "false"])
        for one, other in zip(theirs, ours):
            self.assertAlmostEqual(other["duration_ns"], 1e9 * one["median"], places=2)
            self.assertAlmostEqual(statistics.mean(other["samples"]), 1e9 * one["mean"], places=2)
            self.assertAlmostEqual(value(other, "user_time"), 1e9 * one["user"], places=2)
            self.assertEqual(other["exit_status"], one["exit_codes"][0])

    def test_the_installed_hyperfine(self):
        self.need("hyperfine")
        self.run_program("hyperfine", "-N", "-i", "-r8", "true", "true", "false", "--export-json", "a.json")
        self.check_hyperfine("a.json")

    def test_a_newer_hyperfine(self):
        self.check_hyperfine(SOURCE / "tests/data/hyperfine-1.20.json")

    def test_a_tail_in_hyperfines_runs(self):
        def runs(name, factor):
            times = [0.005 * (1 + index / 1e4) * (factor if index % 5 == 0 else 1) for index in range(200)]
            return self.save(name, {"results": [{"command": "x", "mean": statistics.mean(times), "times": times}]})
        self.hwtally("diff", runs("a.json", 1), runs("b.json", 1.01))
        self.assertIn("only the tail moved", self.hwtally("diff", "a.json", runs("b.json", 10), status=1).stdout)

    def test_a_newer_google_benchmark(self):
        path = SOURCE / "tests/data/google-benchmark-1.9.json"
        theirs = {row["name"]: row for row in json.loads(path.read_text())["benchmarks"]}
        ours = self.report(path)
        self.assertEqual(list(ours), ["sum/8", "sum/64", "repeated/repeats:2", "threaded/threads:2", "skipped", "failed"])

        self.assertAlmostEqual(ours["sum/64"]["duration_ns"], 1000 * theirs["sum/64"]["real_time"])
        self.assertAlmostEqual(ours["sum/64"]["items"], 64)
        self.assertAlmostEqual(ours["repeated/repeats:2"]["duration_ns"], theirs["repeated/repeats:2_mean"]["real_time"])
        self.assertIsNone(events_of(ours["sum/8"])["ratio"]["value"])
        self.assertEqual((ours["skipped"]["skipped"], ours["failed"]["warning"]), ("no GPU", "failed failed: no file"))

    def test_a_result_that_is_no_object_is_refused(self):
        for name, key in (("google-benchmark-1.9.json", "benchmarks"), ("hyperfine-1.20.json", "results")):
            document = json.loads((SOURCE / "tests/data" / name).read_text())
            document[key].insert(1, 7)
            self.assertIn("in result 2", self.hwtally("report", self.save("a.json", document), status=2).stderr)

    def test_files_as_people_save_them(self):
        for name in ("google-benchmark-1.9.json", "hyperfine-1.20.json"):
            text = (SOURCE / "tests/data" / name).read_text()
            for encoding in ("utf-8-sig", "utf-16"):
                Path("saved.json").write_bytes(text.replace("\n", "\r\n").encode(encoding))
                self.assertEqual([result["duration_ns"] for result in self.report("saved.json").values()],
                                 [result["duration_ns"] for result in self.report(SOURCE / "tests/data" / name).values()])

            Path("saved.json").write_text(text[:len(text) // 2])
            self.assertIn("truncated", self.hwtally("report", "saved.json", status=2).stderr)


if __name__ == "__main__":
    main()
