"""--sim on benchmarks, the verdicts that it gives, and the functions that it names."""

import json
import shutil
from pathlib import Path

from simulated import SimulatedCase
from support import BENCHMARKS, SOURCE, main, parse, value

WEIGH = "shop::basket<int>::weigh(int)"


def counts_of(results):
    return {name: value(result, "instructions") for name, result in results.items()}


class Benchmarks(SimulatedCase):
    def test_loops_are_exact(self):
        self.need_plain_build()
        results = self.benchmarks(BENCHMARKS, "--filter=[rep]*", "--iterations=64")
        counts = counts_of(results)
        self.assertEqual(counts["rounds/2000"] - counts["rounds/1000"], 2000)
        self.assert_between(counts["rounds/1000"], 2000, 2015)
        self.assertLess(counts["paused"], 1000)
        self.assertEqual([name for name, result in results.items() if "optimised away" in result.get("warning", "")], ["empty"])

    def test_s4_counts_depend_on_the_code_alone(self):
        program = self.compile_with_library("benchmarks.c")
        expected = counts_of(self.benchmarks(program, "--filter=strings", "--iterations=50"))

        for length in (1, 17, 70, 200):
            Path("d" * length).mkdir()
            moved = shutil.copy(program, "d" * length)
            padding = {f"PADDING_{i}": "x" * 13 * length for i in range(length % 7)}
            self.assertEqual(counts_of(self.benchmarks(moved, "--filter=strings", "--iterations=50", env=padding)), expected)

        # The last is more than Valgrind lets the heap grow in one piece.
        for blocks in (300, 7001, 50000):
            larger = self.compile_with_library("benchmarks.c", f"-DBLOCKS={blocks}", name="larger")
            counts = counts_of(self.benchmarks(larger, "--filter=strings", "--iterations=50"))
            self.assertEqual(counts, expected | {"strings_of_another": counts["strings_of_another"]}, blocks)

    def test_s5_both_sides_run_the_same_iterations_and_enough_of_them(self):
        program = self.compile_with_library("benchmarks.c")
        for name, old, new, percent in (("cycling", 32000, 34000, 6.25), ("flushing", 400000, 8000000, 118.75), ("seldom", 200, 1638600, 195)):
            row = self.comparison("compare", "--sim", "--bench", "-e", "instructions", f"--filter={name}", f"env COST={old} {program}",
                                  f"env COST={new} {program}", status=1)
            self.assertAlmostEqual(row["changes"][0]["effect_percent"], percent, delta=percent / 25, msg=name)
            self.assertEqual(row["functions"][0]["name"], f"hwtally_entry_of_{name}")

    def test_s5_a_far_dearer_side_is_not_given_the_cheaper_ones_iterations(self):
        program = self.compile_with_library("benchmarks.c")
        row = self.comparison("compare", "--sim", "--bench", "-e", "instructions", "--filter=cycling", f"env COST=1 {program}",
                              f"env COST=100000 {program}", status=1)
        self.assertAlmostEqual(row["changes"][0]["new"], 860000, delta=10000)

    def test_s5_saved_runs_on_each_side_of_a_doubling_are_compared_over_the_same_iterations(self):
        program = self.compile_with_library("benchmarks.c")
        results = {}
        for name, cost in (("old", 45400), ("new", 45450)):
            self.run_program(program, "--sim", "-e", "instructions", "--only=cycling", f"-o{name}.json", env={"COST": str(cost)})
            results[name] = parse(Path(f"{name}.json").read_text())["results"][0]
        self.assertEqual(results["old"]["calls"], 2 * results["new"]["calls"])

        self.hwtally("report", "-o", "old.yaml", "old.json")
        for old in ("old.json", "old.yaml"):
            self.assertAlmostEqual(self.comparison("diff", old, "new.json")["changes"][0]["effect_percent"], 0.11, delta=0.001)

    def test_s7_the_loop_is_subtracted_however_it_is_compiled(self):
        for compiler, optimisation in (("gcc", "-O0"), ("gcc", "-Os"), ("gcc", "-O2"), ("clang-22", "-O1"), ("clang-22", "-O2")):
            program = self.compile_with_library("benchmarks.c", optimisation, compiler=compiler)
            counts = counts_of(self.benchmarks(program, "--filter=nops", "--iterations=5000"))
            self.assertEqual(list(counts.values()), [1, 2, 3, 5, 10], (compiler, optimisation))

    def test_s8_a_body_that_sleeps_gets_few_iterations(self):
        result = self.benchmarks(self.compile_with_library("benchmarks.c"), "--only=sleeps_while_paused")["sleeps_while_paused"]
        self.assertLessEqual(result["calls"], 128)
        self.assert_between(value(result, "instructions"), 100, 104)

    def test_a_bodys_threads_and_children_are_counted(self):
        # What a static program does before `main` depends on the compiler's libraries.
        start_up = self.instructions(self.compile("processes.c", "-static", "-s"), 1, "nothing")
        results = self.benchmarks(self.compile_with_library("benchmarks.c"), "--filter=with_", "--iterations=4", "--functions")
        self.assertEqual(len(results), 3)
        for name, result in results.items():
            self.assert_between(value(result, "instructions"), 2000000, 2020000 + (start_up if name == "with_program" else 0))
            self.assertAlmostEqual(sum(each["instructions"] for each in result["functions"]), value(result, "instructions"), delta=100, msg=name)

    def test_a_failure_gives_no_figures(self):
        self.need_plain_build()
        done = self.run_program(BENCHMARKS, "--sim", "--only=troubled", env={"TROUBLE": "crash"}, status=2)
        self.assertTrue("rejected" in done.stderr and not done.stdout)
        done = self.run_program(self.compile_with_library("benchmarks.c"), "--then-fail", "--sim", "--only=nops_1", "--iterations=1", status=2)
        self.assertTrue("status 7" in done.stderr and not done.stdout)

    def test_under_stat_a_benchmark_has_no_time_and_cannot_simulate_again(self):
        self.need_plain_build()
        result = parse(self.hwtally("stat", "--sim", BENCHMARKS, "--only=rounds/1000", "--time=0.01", "--format=json").stdout)["results"][0]
        self.assertIsNone(result["duration_ns"])
        self.assert_between(value(result, "instructions"), 2000, 2020)
        self.assertIn("already", self.hwtally("stat", "--sim", BENCHMARKS, "--sim", status=2).stderr)

    def test_under_stat_a_count_does_not_depend_on_the_size_of_a_batch(self):
        program = self.compile_with_library("benchmarks.c")
        for iterations in (1, 2, 1000):
            done = self.hwtally("stat", "--sim", program, "--only=nops_10", f"--iterations={iterations}", "--time=0.01", "--format=json")
            self.assertAlmostEqual(value(parse(done.stdout)["results"][0], "instructions"), 10, delta=2 / iterations)


class Verdicts(SimulatedCase):
    def test_half_a_percent_is_found_in_a_benchmark(self):
        self.need_plain_build()
        self.run_program(BENCHMARKS, "--sim", "-e", "instructions", "--compare", "rounds/1000", "rounds/1005", status=1)
        for work, status in ((1005, 1), (1000, 0)):
            self.hwtally("compare", "--sim", "-e", "instructions", "--bench", "--filter=variable", f"env WORK=1000 {BENCHMARKS}",
                         f"env WORK={work} {BENCHMARKS}", status=status)

    def test_s6_counts_that_do_not_repeat_are_not_taken_as_exact(self):
        # Each run takes the next number of rounds from a list: 0.4% more for the new side at first, and then noise.
        program = self.compile("processes.c", "-static")
        noise = [0, 4, 1, 3, 2, 2, 0, 4] + [number * 7 % 5 for number in range(200)]
        Path("script").write_text(f'read rounds rest <list; echo $rest >list; exec {program} $rounds nothing\n')
        Path("list").write_text(" ".join(str(5000000 + 5000 * each) for each in noise))
        row = self.comparison("compare", "--sim", "-e", "instructions", "sh script", "sh script")
        self.assertEqual(row["verdict"], "same")
        self.assertIn("do not repeat", row["note"])

    def test_s6_one_saved_run_of_a_program_that_takes_randomness_is_not_exact(self):
        self.need("perl")
        program = self.compile("processes.c")
        for name, rounds in (("old", 10000000), ("little", 10100000), ("much", 15000000)):
            self.hwtally("stat", "--sim", "-e", "instructions", "--name=x", f"-o{name}.json", "perl", "-e", "exec @ARGV", program, rounds, "nothing")
        self.assertEqual(parse(Path("old.json").read_text())["results"][0]["may_vary_with"], "randomness")
        self.assertIn("may not repeat", self.comparison("diff", "old.json", "little.json", status=3)["note"])
        self.hwtally("diff", "old.json", "much.json", status=1)
        self.assertNotIn("may_vary_with", self.stat("--sim", program, 1, "spawn"))

    def test_a_baseline_from_callgrind_cannot_be_compared(self):
        old = json.loads((SOURCE / "tests/data/version-1.json").read_text())
        old["results"] = [result for result in old["results"] if result["name"] == "sim"]
        self.hwtally("stat", "--sim", "-e", "instructions", "--name=sim", "-onew.json", "true")
        self.assertIn("record the baseline again", self.hwtally("diff", "--any-cpu", self.save("old.json", old), "new.json", status=2).stdout.replace("\n", " "))


class Functions(SimulatedCase):
    def setUp(self):
        super().setUp()
        self.old = self.compile("hot_spot.cpp", compiler="c++", name="old")
        self.new = self.compile("hot_spot.cpp", "-DEXTRA=60000", compiler="c++", name="a-newer-build")

    def test_they_are_demangled_and_add_up(self):
        result = self.stat("--sim", "--functions", self.old)
        self.assertEqual([(each["name"], each["object"], each["instructions"] // 100) for each in result["functions"][:2]],
                         [("shop::pay()", "old", 180000), (WEIGH, "old", 20000)])
        self.assertEqual(sum(each["instructions"] for each in result["functions"]), value(result, "instructions"))

        self.assertEqual(self.stat("--sim", "-r2", "--functions=2", self.old)["functions"], result["functions"][:2])
        self.assertNotIn("functions", self.stat("--sim", self.old))
        self.assertRegex(self.hwtally("stat", "--sim", "--functions=1", self.old).stderr, r"18,000,00\d +\d\d\.\d% +old +shop::pay\(\)\n$")

    def test_long_names_are_shortened_for_people_only(self):
        inner = "pair<" + "long, " * 30 + "int>"
        names = [f"ns::map<key, {inner} >::operator<<(list<int>&)", f"bool operator< <{inner}, {'int, ' * 30}char>(a->b)", "=cmd|<b>"]
        document = parse(self.hwtally("stat", "--sim", "--format=json", "true").stderr)
        document["results"][0]["functions"] = [dict(name=name, object="o", instructions=1e9 - i) for i, name in enumerate(names)]
        self.save("saved.json", document)

        table = self.hwtally("report", "saved.json").stdout
        for text in ("ns::map<key, pair<...> >::operator<<(list<int>&)", "bool operator< <...>(a->b)", "=cmd|<b>"):
            self.assertIn(text, table)
        self.assertIn(names[0], self.hwtally("report", "--format=json", "saved.json").stdout)

    def test_bad_options(self):
        for words, message in ((["--functions"], "needs --sim"), (["--sim", "--functions=0"], "whole number"), (["--sim", "--functions", "-x,"], "-x"),
                               (["--sim", "--functions", "-oout.csv"], "CSV")):
            self.assertIn(message, self.hwtally("stat", *words, "true", status=125).stderr)

    def test_compare_names_the_one_that_changed(self):
        first = self.comparison("compare", "--sim", "-e", "instructions", self.old, self.new, status=1)["functions"][0]
        self.assertEqual((first["name"], first["new"] - first["old"]), (WEIGH, 120000))
        self.assertNotIn("functions", self.comparison("compare", "--sim", "-e", "instructions", self.old, self.old))

    def test_diff_names_it_in_every_format_however_few_were_shown(self):
        self.hwtally("stat", "--sim", "--name=x", "--functions=1", "-oold.json", self.old)
        self.hwtally("stat", "--sim", "--name=x", "-onew.yaml", self.new)
        self.assertEqual(self.comparison("diff", "new.yaml", "old.json")["functions"][0]["name"], WEIGH)
        for name, text in (("table", r"\+120,000 +a-newer-build +shop::basket<int>::weigh"), ("markdown", r"basket(\\<|&lt;)int"), ("html", "basket&#60;int")):
            self.assertRegex(self.hwtally("diff", "old.json", "new.yaml", "--format", name, status=1).stdout, text)

        for name in ("old.json", "new.yaml"):
            again = parse(self.hwtally("report", "--format=json", name).stdout)["results"][0]
            self.assertEqual(len(again.get("functions", [])), name == "old.json")
            self.assertEqual(sum(each["instructions"] for each in again.get("functions", []) + again["other_functions"]), value(again, "instructions"))


if __name__ == "__main__":
    main()
