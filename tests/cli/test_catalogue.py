"""encode, list and doctor, and the shell's completion."""

import json
import re
import sys

from support import HWTALLY, SOURCE, TOOL, Case, events_of, main, parse, table_of

WITH_TRACEFS = SOURCE / "tests/with-tracefs"

# libpfm4 reads LIBPFM_FORCE_PMU once, so it is asked in a process of its own.
ASK_LIBPFM = """
import ctypes, struct, sys
pfm = ctypes.CDLL("libpfm.so.4")
pfm.pfm_initialize()
for name in sys.stdin.read().split():
    attr = ctypes.create_string_buffer(struct.pack("II", 0, 128), 256)
    argument = ctypes.create_string_buffer(struct.pack("PPN", ctypes.addressof(attr), 0, 0), 64)
    if pfm.pfm_get_os_event_encoding(name.encode(), 9, 1, argument) == 0:
        print(name, *struct.unpack_from("I4xQ40xQ", attr))
"""


class Encode(Case):
    def encode(self, *names, before=(), **more):
        return json.loads(self.run_program(*before, HWTALLY, "encode", "--format=json", *names, **more).stdout)["events"]

    def test_every_spelling_in_any_case(self):
        rows = [(spelling, row) for row in table_of("events.tsv") if row[1] != "2" for spelling in [row[0], *row[3].split()]]
        for change in (str, str.upper, str.lower):
            lines = self.hwtally("encode", *(change(spelling) for spelling, _ in rows)).stdout.splitlines()
            self.assertEqual(lines, [f"{change(spelling)} type={row[1]} config={row[2]}" for spelling, row in rows])

    def compare_with_perf(self, names, before=()):
        self.need("perf")
        compared = 0
        for name in names:
            shown = self.run_program(*before, "perf", "stat", "-vv", "-e", name, "true", status=None).stderr
            block = re.search(r"perf_event_attr:\n(.*?)\n---", shown, re.S)
            if not block:
                continue
            theirs = {key.split(",")[0].strip("{ "): int(number, 0) for key, number in re.findall(r"^  (\S.*?)\s+(0x\w+|\d+)\b.*$", block[1], re.M)}
            ours = self.encode(name, before=before)[0]
            ours.setdefault("bp_addr", ours.get("config1", 0))
            ours.setdefault("bp_len", ours.get("config2", 0))
            for key in "type config bp_addr bp_len bp_type exclude_user exclude_kernel exclude_hv exclude_idle pinned".split():
                self.assertEqual(ours.get(key, 0), theirs.get(key, 0), f"{key} of {name}")
            compared += 1
        if not compared:
            self.skipTest("perf does not work here")

    def test_it_agrees_with_perf(self):
        self.compare_with_perf([row[0] for row in table_of("events.tsv") if row[1] != "2"] + [
            "cycles:u", "cycles:k", "cycles:ukh", "cycles:D", "cycles:I", "instructions:hG", "r01c2", "r1a8:u", "dummy",
            "mem:0x1000", "mem:0x1000/8:w", "mem:4096:x", "mem:0x1000:rw:u", "software/config=3,config1=7/k"])

    def test_tracepoints_agree_with_perf(self):
        self.compare_with_perf(["sched:sched_switch", "kmem:kmalloc", "raw_syscalls:sys_enter"], before=[WITH_TRACEFS])

    def test_it_agrees_with_libpfm(self):
        skylake = {"LIBPFM_FORCE_PMU": "skl"}
        names = [name for name in self.hwtally("list", "--names", env=skylake).stdout.split() if re.match("[A-Z0-9_]{4}", name)]
        names += ["INST_RETIRED.ANY_P", "skl::inst_retired:any_p", "UOPS_ISSUED.ANY:c=1:i"]
        rows = [line.split() for line in self.run_program(sys.executable, "-c", ASK_LIBPFM, input=" ".join(names), env=skylake).stdout.splitlines()]
        if not rows:
            self.skipTest("libpfm4 has no Skylake tables on this architecture")
        self.assertGreater(len(rows), 300)
        for row, ours in zip(rows, self.encode(*(row[0] for row in rows), env=skylake)):
            self.assertEqual([ours["name"], *(str(ours.get(key, 0)) for key in ("type", "config", "config1"))], row)
        self.assertIn("libpfm4 refuses", self.hwtally("encode", "INST_RETIRED.NONSENSE", env=skylake, status=2).stderr)

    def test_another_cpus_event_is_real_but_unavailable(self):
        self.assertIn("this CPU has no such event", self.hwtally("encode", "RETIRED_SSE_AVX_FLOPS",
                                                                 env={"LIBPFM_FORCE_PMU": "skl"}, status=1).stdout)


class ListAndDoctor(Case):
    def test_what_list_calls_available_can_be_counted(self):
        for run in (self.hwtally, self.as_ordinary_user):
            listed = [event for event in json.loads(run("list", "--format=json").stdout)["events"] if event["kind"] in ("software", "hardware", "cache")]
            counted = parse(run("stat", "--format=json", "-e", ",".join(event["name"] for event in listed), "true").stderr)
            for offer, event in zip(listed, counted["results"][0]["events"]):
                self.assertEqual(offer["available"], event["status"] != "unavailable", offer)

    def test_patterns_and_the_legend(self):
        def names(*pattern):
            return [event["name"] for event in json.loads(self.hwtally("list", "--format=json", *pattern).stdout)["events"]]
        self.assertEqual(names("M?JOR-*"), ["major-faults"])
        self.assertEqual(len(names("cache")), 42)
        self.assertIn("no event matches", self.hwtally("list", "zzz", status=2).stderr)
        table = self.hwtally("list").stdout
        self.assertTrue(":u " in table and "@default" in table and max(map(len, table.splitlines())) <= 100)

    def test_tracepoints_are_listed(self):
        events = json.loads(self.run_program(WITH_TRACEFS, HWTALLY, "list", "sched:*", "--format=json").stdout)["events"]
        self.assertTrue(len(events) > 10 and all(event["available"] for event in events))

    def test_doctor_names_the_read_path_and_a_containers_filter(self):
        report = json.loads(self.hwtally("doctor", "--format=json").stdout)
        if report["checks"][0]["works"]:
            self.assertIn("tripwire", report["read_path"])
            plain = json.loads(self.hwtally("doctor", "--format=json", env={"HWTALLY_FAST_READ": "0"}).stdout)
            self.assertEqual(plain["read_path"], "read()")
        self.assertGreater(report["read_ns"], 0)
        report = json.loads(self.run_program(TOOL, "seccomp", 0, "exec", HWTALLY, "doctor", "--format=json").stdout)
        self.assertEqual((report["checks"][0]["cause"], report["read_path"]), ("seccomp", "getrusage"))
        self.assertIn("--cap-add PERFMON", report["checks"][0]["fix"])

    def proofs_of(self, event, run):
        proofs = [proof for proof in json.loads(run("doctor", "--format=json").stdout)["proofs"] if proof["event"] == event]
        for proof in proofs:
            self.assertTrue(proof["passes"], proof)
        return {(proof["way"], proof["interval"]) for proof in proofs}

    def test_doctor_proves_the_software_counts(self):
        for run in self.hwtally, self.as_ordinary_user:
            self.assertIn(("getrusage", "across a sleep"), self.proofs_of("page-faults", run))
        self.assertRegex(self.hwtally("doctor").stdout, r"page-faults +getrusage +start to pause +100 +\d+ +yes")

    def test_doctor_proves_the_counts_of_a_real_pmu(self):
        if events_of(self.stat("-e", "instructions:u", "true"))["instructions:u"]["status"] == "unavailable":
            self.skipTest("this machine has no working PMU")
        self.assertLessEqual({("read()", "across a sleep"), ("read()", "multiplexed")}, self.proofs_of("instructions:u", self.hwtally))


class Completion(Case):
    def complete(self, line):
        script = f'. {SOURCE}/cli/completion.bash; COMP_LINE=$1 COMP_POINT=${{#1}}; _hwtally; echo "${{COMPREPLY[@]}}"'
        return self.run_program("bash", "-c", script, "bash", f"{HWTALLY} {line}").stdout.split()

    def test_commands_options_and_events(self):
        self.assertEqual(self.complete("d"), ["doctor", "diff"])
        self.assertEqual(self.complete("stat --re"), ["--repeat", "--regions"])
        self.assertEqual(self.complete("stat -e cycles,page"), ["cycles,page-faults"])
        self.assertIn("sched_switch", self.complete("encode sched:sched_sw"))

    def test_the_manual_has_every_option(self):
        manual = (SOURCE / "docs/man/hwtally.1").read_text().replace("\\-", "-")
        for command in self.complete(""):
            for option in self.complete(f"{command} --"):
                self.assertIn(option, manual)


if __name__ == "__main__":
    main()
