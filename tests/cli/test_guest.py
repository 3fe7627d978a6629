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
        self.assertIn("[  PASSED  ] 12 test(s)", output[0])
        self.assertIn("perf_user_access=1", {check["name"]: check for check in json.loads(output[2])["checks"]}["fast reads"]["fix"])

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
            self.assert_between(event["value"], 198e6, 202e6)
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
