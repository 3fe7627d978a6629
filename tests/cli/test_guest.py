"""Hardware counters, paranoid levels, CPUs and cgroups, in the arm64 guest."""

import json
import re

from support import BUILD, SOURCE, Case, events_of, main, parse, results_of, value

USER_ACCESS = "sysctl -qw kernel.perf_user_access=1"


def as_nobody(command):
    return f"su nobody -c '{command}'"


class Guest(Case):
    def boot(self, *steps, **machine):
        """Runs shell commands in one guest, and gives each one's output."""
        script = "\n".join(f"echo '<step>'; {{ {step}; }} 2>&1 | cat" for step in steps)
        script = "set -o pipefail\n" + script
        return self.run_program(SOURCE / "tests/guest/run", BUILD / "guest", script, env=machine).stdout.split("<step>\n")[1:]

    def test_the_library_with_mrs(self):
        output = self.boot(f"{USER_ACCESS}; test_pmu", "test_counters", "hwtally doctor --format=json")
        print(*re.findall("An empty start.*", output[0]))
        self.assertNotIn("SKIPPED", output[0])
        self.assertEqual(json.loads(output[2])["read_path"], "tripwire + mrs")

    def test_the_library_with_read(self):
        output = self.boot("test_pmu", "sysctl -qw kernel.perf_event_paranoid=2; test_counters ordinary", "hwtally doctor --format=json")
        self.assertIn("[  PASSED  ] 13 test(s)", output[0])
        self.assertIn("perf_user_access=1", {check["name"]: check for check in json.loads(output[2])["checks"]}["fast reads"]["fix"])

    def assert_exact(self, proofs):
        """Only an estimate may differ, and by little."""
        for proof in proofs:
            self.assertTrue(proof["passes"], proof)
            if "expected" in proof:
                allowed = proof["expected"] / 50 if proof["interval"] == "multiplexed" else 0
                self.assertAlmostEqual(proof["counted"], proof["expected"], delta=allowed, msg=proof)

    def test_doctors_proofs_are_exact_and_find_planted_errors(self):
        planted = [f"PLANTED={number} planted_hwtally doctor --format=json || echo $? >&2" for number in range(4)]
        root, ordinary, *with_errors = self.boot(f"{USER_ACCESS}; hwtally doctor --format=json",
                                                 "sysctl -qw kernel.perf_event_paranoid=2; " + as_nobody("hwtally doctor --format=json"), *planted)
        for output in root, ordinary, with_errors[0]:
            proofs = json.loads(output)["proofs"]
            self.assert_exact(proofs)
            self.assertEqual({(proof["way"], proof["interval"]) for proof in proofs if proof["event"] == "instructions:u"},
                             {(way, interval) for way in ("mrs", "read()", "read(), process")
                              for interval in ("start to pause", "read to read", "across a sleep", "next to nothing", "multiplexed")}
                             - {("read(), process", "multiplexed")})

        # A register that loses a bit, a read() that is 0.1% high, and one that hides multiplexing.
        for output, way, interval in zip(with_errors[1:], ("mrs", "read()", "read()"), (None, "start to pause", "multiplexed")):
            document, status = output.strip().rsplit("\n", 1)
            self.assertEqual(status, "1")
            failed = {(proof["way"], proof["interval"]) for proof in json.loads(document)["proofs"] if not proof["passes"]}
            self.assertTrue(any(each == way and (when == interval if interval else when != "multiplexed") for each, when in failed), failed)

    def test_two_core_types(self):
        twelve = ",".join(["armv8_cortex_a72/inst_retired/u"] * 12)
        work = "sh -c 'taskset 1 workload_tool loop 30000000; taskset 2 workload_tool loop 60000000'"
        library, doctor, command, multiplexed = self.boot(
            "test_big_little", "hwtally doctor --format=json || true",
            f"hwtally stat --format=json -r2 -M topdown -e instructions:u,armv8_cortex_a53/inst_retired/u {work}",
            f"hwtally stat --format=json -e {twelve} {work}", GUEST_BIG_LITTLE="1")
        self.assertIn("[  PASSED  ] 4 test(s)", library)

        # Each CPU also counts what QEMU runs on the other meanwhile, so these cannot be exact.
        proofs = [proof for proof in json.loads(doctor)["proofs"] if proof["event"] == "instructions:u" and "expected" in proof]
        self.assertLessEqual({"on armv8_cortex_a72", "on armv8_cortex_a53", "across a move"}, {proof["interval"] for proof in proofs})
        for proof in proofs:
            self.assertAlmostEqual(proof["counted"], proof["expected"], delta=proof["expected"] / 50, msg=proof)

        result = parse(command)["results"][0]
        for event, count in zip(result["events"], (180e6, 120e6)):
            self.assertEqual(event["status"], "counted")
            self.assert_between(event["value"], count, 1.03 * count)
        self.assertEqual([metric["name"] for metric in result["metrics"] if metric["value"] is None],
                         ["armv8_cortex_a53.topdown", "armv8_cortex_a72.topdown"])
        for event in parse(multiplexed)["results"][0]["events"]:
            self.assertEqual(event["status"], "estimated")
            self.assert_between(event["value"], 57e6, 63e6)

    def test_counters_that_others_hold_leave_estimates(self):
        held = "hwtally stat -a -e r8,r8,r8,r8 -o /dev/null"
        for output in self.boot(f"{held} hwtally stat --format=json -e instructions:u,r8:u,r08:u,r008:u workload_tool loop 50000000",
                                f"{held} known_benchmarks --format=json -e instructions:u,r8:u,r08:u,r008:u --only rounds/2000 --time 1"):
            result = parse(output)["results"][0]
            truth = 100e6 if result["kind"] == "command" else 4000
            for event in result["events"]:
                self.assertEqual(event["status"], "estimated")
                self.assert_between(event["value"], 0.95 * truth, 1.05 * truth)

    def test_commands_and_benchmarks_count_exactly(self):
        stat = "hwtally stat --format=json"
        twelve = ",".join(["instructions:u"] * 12)
        short, long, repeated, multiplexed, regions, benchmarks = self.boot(
            f"{stat} -e instructions:u workload_tool loop 1000000", f"{stat} -e instructions:u workload_tool loop 3000000",
            f"{stat} -r 20 -e instructions:u,page-faults workload_tool loop 1000000", f"{stat} -e {twelve} workload_tool loop 100000000",
            f"{stat} --regions workload_tool session start begin a loop 20000000 end a",
            f"{USER_ACCESS}; known_benchmarks --format=json -e instructions:u --filter '[re]*' --time 0.05")
        base = value(parse(short)["results"][0], "instructions:u")
        # Where the libraries happen to be loaded changes the count by a few.
        self.assertAlmostEqual(value(parse(long)["results"][0], "instructions:u"), base + 4000000, delta=100)
        for sample in parse(repeated)["results"][0]["events"][0]["samples"]:
            self.assertAlmostEqual(sample, base, delta=100)
        for event in parse(multiplexed)["results"][0]["events"]:
            self.assertEqual(event["status"], "estimated")
            self.assertAlmostEqual(event["value"] / (base + 198e6), 1, delta=0.01)
        self.assertNotIn("estimated", regions)
        self.assert_between(value(results_of(parse(regions))["a"], "instructions"), 40e6, 42e6)
        counts = {name: value(result, "instructions:u") for name, result in results_of(parse(benchmarks)).items()}
        self.assert_between(counts["rounds/1000"], 2000, 2015)
        self.assertAlmostEqual(counts["rounds/2000"] - counts["rounds/1000"], 2000, delta=3)
        self.assertLess(counts["empty"], 0.1)

    def test_at_paranoid_3_the_remedies_work(self):
        doctor = as_nobody("hwtally doctor --format=json")
        stat, listing, before = self.boot("sysctl -qw kernel.perf_event_paranoid=3; " + as_nobody("hwtally stat --format=json workload_tool faults 1000 sleeps 50"),
                                          as_nobody("hwtally list --format=json"), doctor)
        events = events_of(parse(stat)["results"][0])
        if events["page-faults"]["source"] == "perf":
            self.skipTest("the guest's kernel gives level 3 no meaning")
        self.assertIn("perf_event_paranoid is 3, which forbids all counting to this user; lower it to 2", events["cycles"]["reason"])
        self.assertTrue(events["page-faults"]["value"] > 1000 and events["context-switches"]["value"] >= 50 and events["task-clock"]["value"] > 0)
        self.assertEqual({event["source"] for event in json.loads(listing)["events"] if event["available"]}, {"rusage"})

        # Each fix is applied by itself to the guest as it was, and must make its check pass.
        fixes = {check["name"]: check["fix"] for check in json.loads(before)["checks"] if check.get("cause") in ("paranoid", "tracefs-unmounted")}
        self.assertEqual(len(fixes), 5)
        steps = [f"sysctl -qw kernel.perf_event_paranoid=3; ({fix.replace('sudo ', '').replace('$(id -g)', '65534').replace('sysctl', 'sysctl -w')}) >/dev/null; {doctor}" for fix in fixes.values()]
        for name, after in zip(fixes, self.boot(*steps)):
            self.assertTrue({check["name"]: check for check in json.loads(after)["checks"]}[name]["works"], after)

    def test_without_a_pmu_nothing_suggests_a_permission(self):
        for output in self.boot("hwtally stat -e cycles,faults true", as_nobody("hwtally stat -e cycles,faults true"), GUEST_CPU="cortex-a57,pmu=off"):
            self.assertRegex(output, r"(?s)faults +\d+.*no PMU")
            self.assertNotRegex(output, "sudo|sysctl|paranoid")

    def test_the_simulated_pmu_agrees_with_the_emulated_one(self):
        real, simulated, regions, benchmark = (parse(output) for output in self.boot(
            "hwtally stat --format=json -e instructions:u bare", "hwtally stat --format=json --sim bare",
            "hwtally stat --format=json --sim --regions workload_tool fork 3 begin a loop 100000 end a",
            "known_benchmarks --format=json --sim --only=rounds/1000 --iterations=8"))

        self.assertEqual(value(simulated["results"][0], "instructions"), value(real["results"][0], "instructions:u"))
        self.assertGreater(value(simulated["results"][0], "cache-misses"), 50000)
        self.assert_between(value(results_of(regions)["a"], "instructions"), 200000, 205000)
        self.assert_between(value(benchmark["results"][0], "instructions"), 2000, 2015)

    def test_cpus_and_cgroups(self):
        stat = "hwtally stat --format=json -e page-faults,instructions"
        inside = "sh -c 'echo $$ >/sys/fs/cgroup/inner/cgroup.procs; workload_tool faults 3000'"
        work = f"sh -c \"taskset 2 workload_tool faults 9000; taskset 1 {inside.replace('$$', '0')}\""
        too_early, _, everything, first, apart, cgroup, columns, refused = self.boot(
            "mount -t cgroup2 none /sys/fs/cgroup; mkdir /sys/fs/cgroup/inner /sys/fs/cgroup/idle; "
            "hwtally stat -G inner -e faults true",
            "echo +pids >/sys/fs/cgroup/cgroup.subtree_control",
            f"{stat} -a {work}", f"{stat} -C 0 {work}", f"{stat} -a -A {work}", f"{stat} -G inner {work}",
            f"hwtally stat -x, -e faults --for-each-cgroup inner,idle {work}",
            "sysctl -qw kernel.perf_event_paranoid=1; " + as_nobody("hwtally stat -a") + " || true", GUEST_CPUS="2")
        self.assert_between(value(parse(everything)["results"][0], "page-faults"), 12000, 13000)
        self.assert_between(value(parse(first)["results"][0], "page-faults"), 3000, 4000)
        self.assertEqual([(worker["worker"], value(worker, "page-faults") // 1000) for worker in parse(apart)["results"][0]["workers"]], [("CPU0", 3), ("CPU1", 9)])
        self.assert_between(value(parse(cgroup)["results"][0], "page-faults"), 3000, 3400)
        self.assertGreater(value(parse(cgroup)["results"][0], "instructions"), 0)
        self.assertRegex(columns, r"^3\d\d\d,,faults,inner,.*\n<not counted>,,faults,idle,")
        self.assertIn("lower it to 0", refused)
        self.assertRegex(too_early, r"faults +\d|no perf_event controller")


if __name__ == "__main__":
    main()
