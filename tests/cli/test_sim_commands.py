"""--sim on commands: that its counts are true, and whole or else rejected."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from simulated import SIM_TOOL, SimulatedCase
from support import HWTALLY, IS_ROOT, events_of, main, parse, results_of, slow, value

BARE = ["-static", "-nostdlib", "-fno-stack-protector", "-fno-builtin"]


class Truth(SimulatedCase):
    def test_instructions_equal_single_stepping(self):
        stepper = self.compile("stepper.c")
        for optimisation in ("-O0", "-O2"):
            program = self.compile("bare.c", *BARE, optimisation)
            steps = int(self.run_program(stepper, program).stdout)
            self.assertGreater(steps, 30000)
            self.assertEqual(self.instructions(program), steps)
            self.assertEqual(value(self.stat("--sim", program), "instructions"), steps)

    def test_caches_agree_with_cachegrind(self):
        self.need("valgrind")
        program = self.compile("bare.c", *BARE, "-DROUNDS=20")
        self.run_program("valgrind", "--tool=cachegrind", "--cache-sim=yes", "--branch-sim=yes", "--cachegrind-out-file=theirs",
                         "--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64", "--vex-guest-chase=no", program)
        names, totals = (re.search(f"^{label}: (.*)", Path("theirs").read_text(), re.M)[1].split() for label in ("events", "summary"))
        theirs = dict(zip(names, map(int, totals)))

        sums = {"L1-icache-load-misses": "I1mr", "L1-dcache-loads": "Dr", "L1-dcache-load-misses": "D1mr", "L1-dcache-stores": "Dw",
                "L1-dcache-store-misses": "D1mw", "LLC-loads": "I1mr D1mr", "LLC-load-misses": "ILmr DLmr", "LLC-stores": "D1mw",
                "LLC-store-misses": "DLmw", "cache-references": "I1mr D1mr D1mw", "cache-misses": "ILmr DLmr DLmw", "branches": "Bc Bi"}
        for events in (sums, ["branches"], ["cache-misses"]):
            ours = self.stat("--sim", "-e", ",".join(events), program)
            for event in events:
                expected = sum(theirs[name] for name in sums[event].split())
                self.assertGreater(expected, 10000, event)
                self.assertAlmostEqual(value(ours, event), expected, delta=expected / 1000, msg=event)

    def test_the_predictor_learns_a_loop_and_cannot_learn_noise(self):
        steady = self.stat("--sim", self.compile("processes.c"), 5000000, "nothing")
        self.assertGreater(value(steady, "branches"), 5000000)
        self.assertLess(value(steady, "branch-misses"), 20000)

        # Each of 600 calls goes to one of three functions at random.
        self.assertGreater(value(self.stat("--sim", self.compile("bare.c", *BARE)), "branch-misses"), 350)

    def test_clocks_and_faults_are_unavailable(self):
        result = self.stat("--sim", "-e", "@default,instructions:k", "true")
        events = events_of(result)
        self.assertEqual((events["branches"]["status"], events["branches"]["source"], result["duration_ns"]), ("simulated", "valgrind", None))
        for name in ("task-clock", "page-faults", "cycles", "instructions:k"):
            self.assertEqual(events[name]["status"], "unavailable")
        self.assertIn("task-clock is unavailable", self.hwtally("stat", "--sim", "--strict", "-e", "task-clock", "true", status=125).stderr)

    def test_the_commands_own_work_grows_no_faster_than_its_events(self):
        self.need_plain_build()

        def work(words_for, count):
            return self.instructions(HWTALLY, *words_for([f"r{number:x}" for number in range(count)]))

        for words_for in (lambda names: ["encode", "-oout", *names], lambda names: ["stat", "-x,", "-oout", "-e", ",".join(names), "true"]):
            self.assertLess(work(words_for, 4000), 5 * work(words_for, 1000))


class Wholeness(SimulatedCase):
    def assert_three_loops(self, program, how):
        difference = self.instructions(program, 3000000, how) - self.instructions(program, 1000000, how)
        # A thread may or may not have ended when it is joined.
        self.assertAlmostEqual(difference, 3 * 4000000, delta=200 if how == "thread" else 0, msg=how)

    def test_s1_a_static_stripped_program_is_counted_once_however_it_starts_another(self):
        program = self.compile("processes.c", "-static", "-s")
        for how in ("fork", "exec", "spawn", "thread", "closing", "failed-exec", "execveat", "own-file", "terminated"):
            self.assert_three_loops(program, how)

    def test_s1_a_child_that_changes_its_user(self):
        if not IS_ROOT:
            self.skipTest("this needs root")
        self.assert_three_loops(self.compile("processes.c"), "changing-user")

    def test_s1_busybox(self):
        self.need("busybox")
        program = self.compile("processes.c", "-static")
        counts = [self.instructions("busybox", "sh", "-c", f"echo x | cat | grep -q x && {program} {rounds} fork && true") for rounds in (1000000, 3000000)]
        self.assertAlmostEqual(counts[1] - counts[0], 3 * 4000000, delta=5000)

    @slow
    def test_s1_and_s2_go(self):
        self.need("go")
        Path("main.go").write_text('package main\nimport ("os"; "os/exec"; "strconv")\nfunc main() { m := map[string]int{}\n'
                                   'for i := 0; i < 1000; i++ { m[strconv.Itoa(i)] = i }\n'
                                   'if exec.Command("./processes", os.Args[1], "nothing").Run() != nil { os.Exit(1) } }\n')
        self.run_program("go", "build", "main.go", env={"GOCACHE": str(self.directory / "cache"), "CGO_ENABLED": "0"})
        self.compile("processes.c")
        results = [self.stat("--sim", "-e", "instructions", "./main", rounds) for rounds in (1, 50000001)]
        self.assertAlmostEqual(value(results[1], "instructions") - value(results[0], "instructions"), 100e6, delta=2e6)
        self.assertIn("may_vary_with", results[0])

    def test_s2_dwarf_5(self):
        for compiler in ("gcc", "clang-22"):
            program = self.compile("processes.c", "-gdwarf-5", compiler=compiler)
            dearest = self.stat("--sim", "--functions=1", program, 1000000, "nothing")["functions"]
            self.assertEqual([(each["name"], each["instructions"] // 100) for each in dearest], [("run_loop", 20000)])

    def test_s2_if_valgrind_dies_its_message_is_given(self):
        command = f"{self.compile('processes.c')} 1 odd-clone"
        for done in (self.hwtally("compare", "--sim", command, command, status=2), self.hwtally("stat", "--sim", *command.split(), status=125)):
            self.assertRegex(done.stderr, "Valgrind failed.*Unsupported clone")

    def test_what_was_not_seen_whole_is_rejected(self):
        program = self.compile("processes.c")
        for how, message in (("crashed", "crashed"), ("killed", "was killed"), ("left-running", "is still running")):
            reading, writing = os.pipe()
            self.hwtally("stat", "--sim", "-oout.json", "sh", "-c", f"exec {program} 1 {how} >&- 2>&-", stdin=reading, status=125)
            done = self.hwtally("stat", "--sim", "sh", "-c", f"exec {program} 1 {how} >&- 2>&-", stdin=reading, status=125)
            os.close(writing)
            os.close(reading)
            self.assertRegex(done.stderr, f"{message}.*rejected")
            self.assertFalse("simulated" in done.stderr or Path("out.json").exists())

        self.assertIn("AVX-512", self.hwtally("stat", "--sim", "sh", "-c", "kill -ILL $$", status=132).stderr)
        self.assertIn("killed", self.hwtally("stat", "--sim", "sh", "-c", "kill -KILL $$", status=137).stderr)

    def test_a_program_that_valgrind_cannot_start_is_rejected(self):
        elf = bytearray(Path("/bin/true").read_bytes())
        elf[4] = 1  # its class becomes 32-bit
        Path("other").write_bytes(elf)
        Path("other").chmod(0o755)
        self.assertIn("could not start", self.hwtally("stat", "--sim", "sh", "-c", "./other; true", status=125).stderr)

        Path(shutil.copy("/bin/true", "setuid")).chmod(0o4755)
        self.assertIn("setuid", self.hwtally("stat", "--sim", "sh", "-c", "./setuid; true", status=125).stderr)
        self.assertIn("not found", self.hwtally("stat", "--sim", "no-such-program", status=127).stderr)
        self.assertEqual(self.stat("--sim", "sh", "-c", "exit 3", status=3)["exit_status"], 3)


class Surroundings(SimulatedCase):
    def test_s3_valgrinds_settings_have_no_effect(self):
        program = self.compile("processes.c", "-static")
        settings = {"VALGRIND_OPTS": "--trace-children=no --instr-atstart=no", "VALGRIND_LIB": "/nowhere", "HOME": str(self.directory)}
        padding = {name.lower(): text for name, text in settings.items() if name != "HOME"} | {"HOME": settings["HOME"]}
        plain = self.instructions(program, 1000000, "exec", env=padding)
        Path(".valgrindrc").write_text("--no-such-option\n")
        self.assertAlmostEqual(self.instructions(program, 1000000, "exec", env=settings), plain, delta=2000)

    def test_a_command_has_the_users_environment_descriptors_and_name(self):
        Path("script").write_text('#!/bin/sh\necho "$0" "$@"\n')
        Path("script").chmod(0o755)
        script = "env | grep -v ^_=; ls /proc/self/fd | grep -x .; (exec -a other bash -c 'echo $0'); (exec -a other ./script 1 2)"
        for extra in ({}, {"LD_PRELOAD": "libm.so.6", "VALGRIND_LIB": "mine"}):
            if "LD_PRELOAD" in extra and "libasan" in self.run_program("ldd", HWTALLY).stdout:
                continue
            self.assertEqual(self.hwtally("stat", "--sim", "bash", "-c", script, env=extra).stdout,
                             self.run_program("bash", "-c", script, env=extra).stdout)

    def test_an_ordinary_user_with_a_moved_copy(self):
        for program in (HWTALLY, SIM_TOOL):
            shutil.copy(program, ".")
        user = dict(user=65534, group=65534, extra_groups=[]) if IS_ROOT else {}
        self.assertRegex(self.run_program("./hwtally", "stat", "--sim", "true", **user).stderr, r"instructions +[\d,]+ +simulated")

    def test_closed_streams_and_low_limits(self):
        self.run_program("sh", "-c", f"{HWTALLY} stat --sim -o out.json sh -c 'echo x; true' <&- >&-", stdin=subprocess.DEVNULL)
        self.assertGreater(value(parse(Path("out.json").read_text())["results"][0], "instructions"), 10000)
        self.assertIn("ulimit -f", self.run_program("sh", "-c", f"ulimit -f 100; {HWTALLY} stat --sim true", status=125).stderr)


class OwnCounters(SimulatedCase):
    def test_s9_sets_of_every_scope(self):
        program = self.compile_with_library("own_counters.c")
        printed = self.hwtally("stat", "--sim", "-e", "instructions", program, "sets").stdout
        millions = {}
        for label, text in re.findall(r"([a-z-]+)\t(.*?)\f", printed, re.S):
            result = parse(text)["results"][0]
            instructions, branches, clock, faults = result["events"]
            millions[label] = round(instructions["value"] / 2e6) * 2
            self.assertEqual((instructions["status"], instructions["source"], result["duration_ns"]), ("simulated", "valgrind", None))
            self.assertEqual([event["status"] for event in (branches, clock, faults)], ["unavailable"] * 3)
            self.assertIn("add it to those", branches["reason"])
        self.assertEqual(millions, {"thread": 2, "descendants": 26, "process": 30, "no-descendants": 14})

    def test_a_set_leaves_out_its_start_and_pause(self):
        for compiler in ("gcc", "clang-22"):
            program = self.compile_with_library("own_counters.c", compiler=compiler)
            instructions, branches = map(int, self.hwtally("stat", "--sim", program).stdout.split())
            self.assert_between(instructions, 20000, 20030)
            self.assert_between(branches, 10000, 10010)

    def test_regions_are_exact_in_each_worker(self):
        for compiler in ("gcc", "clang-22"):
            with self.subTest(compiler):
                self.check_regions(self.compile_with_library("own_counters.c", compiler=compiler))

    def check_regions(self, program):
        document = parse(self.hwtally("stat", "--sim", "--regions", "--format=json", program, "regions", 5000).stderr)
        results = results_of(document)
        self.assertNotIn("marker_cost_ns", document)

        # A few instructions of the program's own pass each name and test whether regions are awake.
        for path, rounds, markers in (("outer/empty", 0, 1), ("outer/inner", 5000, 1), ("outer", 6000, 5)):
            self.assertEqual((results[path]["duration_ns"], len(results[path]["workers"])), (None, 3))
            for worker in results[path]["workers"]:
                self.assertEqual(events_of(worker)["instructions"]["status"], "simulated")
                self.assert_between(value(worker, "instructions") / 100, 2 * rounds, 2 * rounds + 8 * markers)
                self.assert_between(value(worker, "branches") / 100, rounds, rounds + markers)
        self.assert_between(value(results["session"], "instructions"), 3 * 100 * 12000, 2 * 3 * 100 * 12000)

        table = self.hwtally("stat", "--sim", "--regions", program, "regions", 5000).stderr
        self.assertTrue("(self)" in table and "outer (3 workers)" in table and "own_counters-" in table and "wall-time" not in table, table)

    def test_diff_of_regions(self):
        program = self.compile_with_library("own_counters.c")
        for name, rounds in (("old", 5000), ("same", 5000), ("new", 5025)):
            self.hwtally("stat", "--sim", "--regions", "--name=run", f"-o{name}.json", program, "regions", rounds)
        self.hwtally("diff", "old.json", "same.json")
        self.assertRegex(self.hwtally("diff", "old.json", "new.json", status=1).stdout, r"outer / inner +slower")


if __name__ == "__main__":
    main()
