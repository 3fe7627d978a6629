"""max-rss, against GNU time; and the commands that are started for it, which must notice nothing."""

import json
import mmap
import statistics
from pathlib import Path

from support import (BENCHMARKS, HWTALLY, IS_ROOT, SANITIZED, TOOL, Case, events_of, main, parse, results_of, slow, value)

MIB = 1 << 20
PAGES_IN_A_MIB = MIB // mmap.PAGESIZE


def taking(mebibytes):
    return [TOOL, "faults", mebibytes * PAGES_IN_A_MIB]


def as_text(words):
    return " ".join(map(str, words))


class Peak(Case):
    def agrees_with_time(self, runs, command, options=()):
        self.need("/usr/bin/time")
        if SANITIZED:
            self.skipTest("a sanitizer's own memory is part of the peak")
        truth = statistics.mean(1024 * int(self.run_program("/usr/bin/time", "-f", "%M", *command).stderr) for _ in range(runs))
        self.assertAlmostEqual(value(self.stat("-r", runs, *options, *command), "max-rss"), truth, delta=max(truth / 50, MIB / 4))

    def test_it_is_the_commands_own(self):
        self.agrees_with_time(20, ["true"])
        self.agrees_with_time(2, taking(100))

    def test_it_owes_nothing_to_what_hwtally_has_loaded(self):
        self.agrees_with_time(20, ["true"], ["-e", "@cache,@tlb,INST_RETIRED.ANY_P,max-rss"])

    @slow
    def test_two_gibibytes(self):
        self.agrees_with_time(1, taking(2048))

    def test_it_is_the_largest_process_and_no_run_has_anothers(self):
        script = f"{as_text(taking(20))}; [ -e ran ] || {as_text(taking(300))}; touch ran"
        peak = events_of(self.stat("-r2", "sh", "-c", script))["max-rss"]
        self.assert_between(peak["samples"][0], 300 * MIB, 319 * MIB + SANITIZED * 100 * MIB)
        self.assert_between(peak["samples"][1], 20 * MIB, 150 * MIB)
        self.assertEqual((peak["unit"], peak["status"], peak["source"]), ("bytes", "counted", "rusage"))
        self.assertNotIn("per_second", peak)

    def test_an_orphan_counts_and_one_that_is_left_running_makes_it_partial(self):
        # The shell ends only once its orphan has gone, and that only once hwtally has reaped it.
        script = f"({as_text(taking(50))} & echo $! >pid); while kill -0 $(cat pid) 2>/dev/null; do sleep 0.01; done"
        self.assertGreater(value(self.stat("sh", "-c", script), "max-rss"), 50 * MIB)

        self.addCleanup(Path("done").touch)
        left = self.stat("sh", "-c", "(while [ -d $PWD ] && [ ! -e done ]; do sleep 0.05; done) >/dev/null 2>&1 &")
        self.assertEqual(events_of(left)["max-rss"]["status"], "partial")

    def test_only_a_command_has_it_and_by_default_not_in_perfs_columns(self):
        self.assertIn("max-rss", self.hwtally("stat", "true").stderr)
        self.assertIn("max-rss", events_of(self.stat("-M", "ipc", "true")))
        self.assertNotIn("max-rss", self.hwtally("stat", "-x,", "true").stderr)
        self.assertNotIn("max-rss", events_of(self.stat("-e", "faults", "true")))
        self.assertRegex(self.hwtally("stat", "-x,", "--strict", "-e", "MAX-RSS", "true").stderr, r"^\d+,bytes,MAX-RSS,")

        marked = parse(self.hwtally("stat", "--regions", "--format=json", "-e", "max-rss", TOOL, "begin", "a", "end", "a").stderr)
        self.assertEqual(events_of(marked["results"][0])["max-rss"]["status"], "counted")
        self.assertIn("only of a whole command", events_of(results_of(marked)["a"])["max-rss"]["reason"])
        benchmark = parse(self.run_program(BENCHMARKS, "--only=empty", "--time=0.001", "-e", "max-rss", "--format=json").stdout)
        self.assertIsNone(value(benchmark["results"][0], "max-rss"))

    def test_intervals_have_it_at_the_end_and_add_up_to_it(self):
        self.hwtally("stat", "-I", 2, "-o", "out.json", *taking(60), "sleeps", 200)
        last = parse(Path("out.json").read_text().splitlines()[-1])["results"][0]
        total = events_of(parse(self.hwtally("report", "out.json", "--format=json").stdout)["results"][0])["max-rss"]
        self.assertGreater(total["value"], 60 * MIB)
        self.assertEqual((total["value"], total["status"]), (value(last, "max-rss"), "counted"))

    def test_a_formula_can_use_it(self):
        result = self.stat("-e", "faults", "-M", "mib=max-rss / 1048576", *taking(30))
        self.assertEqual(result["metrics"][-1]["value"], value(result, "max-rss") / MIB)

    def test_compare_and_diff_judge_it_when_told_to(self):
        self.hwtally("compare", "-r8", "--judge", "max-rss", as_text(taking(20)), as_text(taking(30)), status=1)
        self.hwtally("compare", "-r8", "--judge", "max-rss", as_text(taking(20)), as_text(taking(20)))

        self.hwtally("stat", "--name", "x", "-o", "old.json", *taking(20))
        self.hwtally("stat", "--name", "x", "-o", "new.json", *taking(30))
        self.hwtally("diff", "old.json", "new.json", "--judge", "max-rss", status=1)

        # Too few runs for a verdict: the advice is not about time, which is not judged.
        result = self.hwtally("compare", "-r2", "--judge", "max-rss", as_text(taking(20)), as_text(taking(30)), status=3)
        self.assertIn("measure for longer", result.stdout)
        self.assertNotIn("--sim", result.stdout)

        # A faster time does not make up for it.
        new = json.loads(Path("new.json").read_text())
        old = json.loads(Path("old.json").read_text())
        old["results"][0]["duration_ns"] = 10**12
        self.hwtally("diff", self.save("old.json", old), "new.json", "--judge", "wall-time,max-rss", status=1)

        # A baseline from before there was a max-rss still serves.
        new["results"][0]["events"] = [event for event in new["results"][0]["events"] if event["name"] != "max-rss"]
        self.hwtally("diff", self.save("without.json", new), "new.json", "--judge", "page-faults")
        self.hwtally("diff", "without.json", "new.json", "--judge", "max-rss", status=2)


class Starting(Case):
    def test_the_command_gets_what_it_would_without_the_peak(self):
        script = "grep -E '^Sig(Pnd|Blk|Ign)' /proc/self/status; ls /proc/self/fd; ulimit -n; cat /proc/$PPID/comm; env | sort"
        outputs = [self.hwtally("stat", "-r3", "-e", events, "sh", "-c", script).stdout for events in ("faults", "faults,max-rss")]
        self.assertEqual(outputs[0], outputs[1])

    def test_a_script_with_no_interpreter_line_and_very_many_arguments_runs(self):
        Path("script").write_text("echo $#\n")
        Path("script").chmod(0o755)
        self.assertEqual(self.hwtally("stat", "-r2", "./script", *["a"] * 100000).stdout, "100000\n" * 2)

    def test_nothing_is_left_when_hwtally_is_killed(self):
        # The output ends only when every process that has the pipe has gone.
        self.hwtally("stat", "-r5", "sh", "-c", "kill -9 $PPID", status=-9)

    def test_in_a_new_pid_namespace_the_rest_is_still_counted(self):
        if not IS_ROOT or SANITIZED or self.run_program("unshare", "--pid", "true", status=None).returncode:
            self.skipTest("this needs the right to make a pid namespace, and no sanitizer's threads")
        result = parse(self.run_program("unshare", "--pid", HWTALLY, "stat", "--format=json", *taking(4)).stderr)["results"][0]
        self.assertGreater(value(result, "page-faults"), 4 * PAGES_IN_A_MIB)
        self.assertIsNone(value(result, "max-rss"))


if __name__ == "__main__":
    main()
