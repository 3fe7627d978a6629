"""hwtally stat, against known workloads and against perf stat."""

import os
import re
import resource
import shutil
import signal
import subprocess
from pathlib import Path

from support import BUILD, HWTALLY, SOURCE, TOOL, Case, events_of, main, parse, table_of, text_so_far, value

WITH_TRACEFS = [SOURCE / "tests/with-tracefs"]


class Commands(Case):
    def test_children_are_counted_from_the_exec(self):
        base = value(self.stat("-e", "page-faults", TOOL, "fork", 1, "faults", 1), "page-faults")
        more = value(self.stat("-e", "page-faults", TOOL, "fork", 1, "faults", 5001), "page-faults")
        self.assert_between(more - base, 4950, 5050)

    def test_it_agrees_with_perf_on_gzip(self):
        self.need("perf")
        Path("text").write_text("".join(f"{i}\n" for i in range(300000)))
        gzip = ["gzip", "-kf", "text"]
        perf = self.run_program("perf", "stat", "-x,", "-r5", "-e", "page-faults", *gzip, status=None)
        if perf.returncode:
            self.skipTest("perf does not work here")
        theirs = perf.stderr.strip().split(",")
        ours = self.hwtally("stat", "-x,", "-r5", "-e", "page-faults", *gzip).stderr.strip().split(",")
        self.assert_between(int(ours[0]) - int(theirs[0]), -8, 8)
        self.assertEqual((ours[2], ours[3][-1], ours[5], len(ours)), ("page-faults", "%", theirs[5], len(theirs)))

    def test_exit_statuses(self):
        Path("plain-file").write_text("")
        self.assertEqual(self.stat("sh", "-c", "exit 3", status=3)["exit_status"], 3)
        self.assertEqual(self.stat(TOOL, "raise", 15, status=143)["exit_status"], 143)
        self.assertIn("not found", self.hwtally("stat", "no-such-program", status=127).stderr)
        self.assertIn("Permission denied", self.hwtally("stat", "./plain-file", status=126).stderr)

    def test_its_own_failures_come_before_the_command_runs(self):
        for words, message in [(["-e", "cylces"], "did you mean 'cycles'"), (["--bogus"], "unknown option --bogus"),
                               (["-r", "0"], "-r takes a whole number"), (["-o", "/no/such/file"], "cannot write"),
                               (["--strict", "-e", "cs:u"], "cs:u is unavailable"), (["--format", "xml"], "unknown format"),
                               (["-p", "2147483000"], "no process"), (["-C", "8000"], "not online"),
                               (["-r2", "-I10"], "cannot be combined")]:
            self.assertIn(message, self.hwtally("stat", *words, "touch", "ran", status=125).stderr)
        self.assertFalse(Path("ran").exists())

    def test_ctrl_c_still_reports(self):
        with subprocess.Popen([HWTALLY, "stat", "--format=json", TOOL, "faults", "900", "serve", "1"], text=True,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True,
                              preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
            process.stdout.readline()
            os.killpg(process.pid, signal.SIGINT)
            self.assertGreater(value(parse(process.stderr.read())["results"][0], "page-faults"), 900)
        self.assertEqual(process.returncode, -signal.SIGINT)

    def test_an_ordinary_user_gets_true_numbers_or_a_reason(self):
        sleeper = ["sh", "-c", "i=0; while [ $i -lt 50 ]; do sleep 0.001; i=$((i+1)); done"]
        events = events_of(parse(self.as_ordinary_user("stat", "--format=json", *sleeper).stderr)["results"][0])
        self.assertGreaterEqual(events["context-switches"]["value"], 50)
        self.assertEqual(list(events), list(events_of(self.stat("true"))))
        if events["page-faults"]["mode"] == "user":
            self.assertEqual(events["context-switches"]["source"], "rusage")
            self.assertIn("perf_event_paranoid", events["cpu-migrations"]["reason"])
            self.assertIn("user only", self.as_ordinary_user("stat", "true").stderr)

    def test_a_setuid_program_is_not_passed_off_as_counted(self):
        self.need_setuid()
        program = shutil.copy(BUILD / "tests/static_workload_tool", self.directory)
        os.chown(program, 65534, 65534)
        os.chmod(program, 0o4700)
        self.hwtally("stat", "-o", "out.json", "-efaults,migrations", program, "faults", 3000, status=None)
        faults, migrations = parse(Path("out.json").read_text())["results"][0]["events"]
        self.assertTrue(faults["value"] > 3000 and faults["source"] == "rusage" and "setuid" in migrations["reason"])
        script = f"{program} loop 1000000000 2>/dev/null; true"
        self.assertEqual(self.stat("-efaults", "sh", "-c", script)["events"][0]["status"], "partial")

    def statuses_around_a_setuid_program(self, script, before=()):
        self.need_setuid()
        os.chmod(shutil.copy(shutil.copy(BUILD / "tests/static_workload_tool", "tool"), "setuid"), 0o4755)
        self.run_program(*before, "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", shutil.copy(HWTALLY, self.directory),
                         "stat", "-o", "out.json", "-efaults,task-clock", "sh", "-c", script + "; true")
        return {event["status"] for event in parse(Path("out.json").read_text())["results"][0]["events"]}

    def test_nor_is_one_that_is_a_small_part_of_the_command(self):
        if os.cpu_count() > 32:
            self.skipTest("with this many CPUs, execs are not watched")
        self.assertEqual(self.statuses_around_a_setuid_program("./tool loop 100000000; ./setuid"), {"partial"})
        # The kernel takes dd's faults for it, so getrusage has them and an ordinary user's counter has not.
        self.assertEqual(self.statuses_around_a_setuid_program("dd if=/dev/zero of=/dev/null bs=100M count=1; seq 300 | xargs -n1 true"),
                         {"counted"})

    def test_with_many_cpus_getrusage_shows_it(self):
        Path("online").write_text("0-63")
        many = ["unshare", "-m", "sh", "-c", 'mount --bind online /sys/devices/system/cpu/online || exit 77; exec "$@"', "sh"]
        self.assertEqual(self.statuses_around_a_setuid_program("./tool loop 100000000; ./setuid faults 20000", many), {"partial"})
        self.assertEqual(self.statuses_around_a_setuid_program("./tool loop 100000000; ./tool faults 20000", many), {"counted"})

    def test_and_so_it_does_to_a_session(self):
        self.statuses_around_a_setuid_program("true")
        for child, status in (("setuid", "partial"), ("tool", "counted")):
            self.run_program("./tool", "session", "start", "system", f"./{child} faults 20000; true", "session", "end",
                             env={"HWTALLY_OUTPUT": f"{child}.json", "HWTALLY_EVENTS": "faults"}, user=65534, group=65534, extra_groups=[])
            self.assertEqual(parse(Path(f"{child}.json").read_text())["results"][0]["events"][0]["status"], status)

    def test_in_a_container_getrusage_stands_in(self):
        events = events_of(self.stat(TOOL, "faults", 3000, "sleeps", 50, before=[TOOL, "seccomp", 0, "exec"]))
        self.assertGreater(events["page-faults"]["value"], 3000)
        self.assertGreaterEqual(events["context-switches"]["value"], 50)
        self.assertEqual({events[name]["source"] for name in ("task-clock", "page-faults")}, {"rusage"})
        self.assertIn("seccomp", events["cpu-migrations"]["reason"])

    def test_repeats_give_each_run_and_leave_stragglers_out(self):
        result = self.stat("-r", 40, "-e", "page-faults,task-clock", "--", TOOL, "faults", 2000)
        samples = events_of(result)["page-faults"]["samples"]
        self.assertEqual((result["calls"], len(samples), len(result["samples"])), (40, 40, 40))
        self.assert_between(min(samples), max(samples) - 100, max(samples))
        self.assertAlmostEqual(value(result, "page-faults"), sum(samples) / 40, places=5)
        # What the first run leaves behind takes its faults during the second.
        os.mkfifo("gate")
        script = f"if mkdir once 2>/dev/null; then (cat gate; {TOOL} faults 50000; touch done) & else " \
                 "echo >gate; while [ ! -e done ]; do :; done; fi"
        self.assertLess(max(events_of(self.stat("-r2", "-efaults", "sh", "-c", script))["faults"]["samples"]), 25000)

    def test_the_command_keeps_its_descriptor_limit(self):
        def limit(soft, hard):
            return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
        many = ",".join(["faults"] * 30)
        self.assertEqual(self.hwtally("stat", "-e", many, "sh", "-c", "ulimit -n", preexec_fn=limit(16, 100)).stdout, "16\n")
        self.assertRegex(self.hwtally("stat", "-e", many, "true", status=125, preexec_fn=limit(16, 16)).stderr,
                         "need 32 file descriptors, but the limit is 16")

    def test_perfs_columns_give_a_unit_by_the_kind_of_event_and_not_its_name(self):
        lines = self.hwtally("stat", "-x;", "-e", "task-clock,software/config=1,name=cpu_time/,user_time,USER_TIME,faults", "true").stderr.splitlines()
        self.assertEqual([line.split(";")[1] for line in lines], ["msec", "msec", "ns", "ns", ""])

    def test_intervals_add_up_and_open_again(self):
        self.run_until(lambda: "\n" in text_so_far("stream.json"),
                       HWTALLY, "stat", "-I", 5, "-e", "page-faults", "-o", "stream.json", TOOL, "faults", 4000, "read", 0, "faults", 4000)
        documents = [parse(line) for line in Path("stream.json").read_text().splitlines()]
        times = [document["time_ns"] for document in documents]
        self.assertTrue(len(times) > 1 and times == sorted(times))
        total = sum(value(document["results"][0], "page-faults") or 0 for document in documents)
        self.assert_faults(total, 8000, 8500)
        merged = parse(self.hwtally("report", "stream.json", "--format=json").stdout)["results"][0]
        self.assertEqual((value(merged, "page-faults"), merged["events"][0]["status"]), (total, "counted"))
        self.run_until(lambda: re.search(r'(?s)status: "counted".*idle: true', text_so_far("asleep.yaml")),
                       HWTALLY, "stat", "-I", 5, "-e", "page-faults", "-o", "asleep.yaml", "cat")
        self.assertIn("idle: true", Path("asleep.yaml").read_text())
        self.assertEqual(parse(self.hwtally("report", "asleep.yaml", "--format=json").stdout)["results"][0]["events"][0]["status"], "counted")
        # Were the count ignored, the command's end would add a third line.
        self.run_until(lambda: text_so_far("stderr").count("\n") >= 2, HWTALLY, "stat", "-I5", "--interval-count=2", "-x;", "-efaults", "cat")
        lines = text_so_far("stderr").splitlines()
        self.assertEqual([line.split(";")[3] for line in lines], ["faults"] * 2)


class RunningTasks(Case):
    def count_server(self, *options):
        """Counts a process of two threads, which take 3000 and 6000 faults once hwtally has attached."""
        os.mkfifo("input")
        gate = os.open("input", os.O_RDWR)
        self.addCleanup(os.close, gate)
        with subprocess.Popen([TOOL, "serve", "3000"], stdin=gate, stdout=subprocess.PIPE) as server:
            server.stdout.readline()
            release = f"echo >input; while grep -q 'State:.[^Z]' /proc/{server.pid}/status; do sleep 0.01; done"
            return self.stat("-efaults", *options, server.pid, "sh", "-c", release)

    def test_a_process(self):
        self.assert_faults(value(self.count_server("-p"), "faults"), 9000, 9300)

    def test_a_thread(self):
        self.assert_faults(value(self.count_server("-t"), "faults"), 3000, 3300)

    def test_each_thread(self):
        main_thread, other = self.count_server("--per-thread", "-p")["workers"]
        self.assert_faults(value(main_thread, "faults"), 3000, 3300)
        self.assert_faults(value(other, "faults"), 6000, 6100)
        self.assertEqual(other["worker"], f"workload_tool-{other['tid']}")

    def test_without_a_command_it_ends_with_its_target(self):
        with subprocess.Popen(["sh", "-c", "read line"], stdin=subprocess.PIPE) as target:
            with subprocess.Popen([HWTALLY, "stat", "-I5", "-x,", "-efaults", "-p", str(target.pid)], stderr=subprocess.PIPE) as stat:
                self.assertIn(b",faults,", stat.stderr.readline())
                target.stdin.close()
                stat.stderr.read()
        self.assertEqual(stat.returncode, 0)


class AllEvents(Case):
    def check_all(self, result):
        self.assertEqual([event["name"] for event in result["events"]], [row[0] for row in table_of("events.tsv")])
        self.assertEqual(len(result["events"]), 149)

    def test_without_tracefs(self):
        self.check_all(self.stat("-e", "@all", "true"))

    def test_with_tracefs(self):
        result = self.stat("-e", "@all", TOOL, "sleeps", 20, before=WITH_TRACEFS)
        self.check_all(result)
        self.assertGreaterEqual(value(result, "sched:sched_switch"), 20)
        self.assertEqual(value(result, "sched:sched_process_exec"), 1)

    def test_a_hundred_writes(self):
        name = "syscalls:sys_enter_write"
        self.assertEqual(value(self.stat("-e", name, TOOL, "writes", 100, before=WITH_TRACEFS), name), 100)


if __name__ == "__main__":
    main()
