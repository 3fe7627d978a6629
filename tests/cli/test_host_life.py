"""Every call is in exactly one report, whatever its process goes through."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

from hosts import AWAKE, HOST, HWTALLY, NOBODY, TOOL, HostCase, calls_in_all_reports, faults_of, main, reports
from support import parse

NO_LEAK_CHECK = {"ASAN_OPTIONS": "detect_leaks=0"}
# How long `stat --regions` waits for what its command has left running.
STATS_PATIENCE_SECONDS = 1


def marking(name):
    return f"{TOOL} begin {name} end {name}"


def names_by_file():
    return {name: list(results) for name, results in reports().items()}


class Forks(HostCase):
    def test_workers_add_to_their_parents_one_report(self):
        for leaving in ("exit", "killed"):
            self.awake(HOST, "pool", leaving)
            self.assert_counted(self.only_report()["request"], 410)

    def test_a_daemon_reports_for_its_parent_and_its_workers(self):
        for leaving in ("exit", "killed"):
            for run in self.both_ways():
                start = time.monotonic()
                run(HOST, "daemon", leaving)
                stat_may_have_left = run == self.under_stat and time.monotonic() - start >= STATS_PATIENCE_SECONDS
                self.assertEqual(calls_in_all_reports(), {"configure": 1, "request": 41})
                if stat_may_have_left and len(reports()) > 1:
                    self.assertIn("still running", parse(Path("out.json").read_text())["notes"][0])
                else:
                    self.assertEqual(len(reports()), 1)

    def test_workers_that_exit_do_not_rely_on_a_parent_that_is_killed(self):
        self.awake(HOST, "die-after-the-pool", status=-9)
        path, = Path().iterdir()
        self.assertIn("interim", parse(path.read_text())["notes"][0])
        self.assertEqual(calls_in_all_reports(), {"request": 40})

    def test_a_child_that_outlives_its_parent_reports_the_rest(self):
        self.awake(HOST, "outlive")
        later, first = reports().values()
        self.assertEqual([results["serving/request"]["calls"] for results in (first, later)], [30, 70])
        self.assertEqual([(results["serving"]["calls"], faults_of(results["serving"])[1]) for results in (first, later)],
                         [(1, "partial"), (0, "counted")])
        self.assert_counted(later["serving/request"], 700)
        self.assert_faults(faults_of(first["serving"])[0] + faults_of(later["serving"])[0], 1000, 1200)

    def test_a_daemon_that_outlives_stat_reports_beside_it(self):
        with subprocess.Popen([HWTALLY, "stat", "--regions", "-o", "out.json", HOST, "linger"], stdin=subprocess.PIPE, stderr=subprocess.PIPE) as stat:
            self.assertEqual(stat.wait(), 0)
            self.assertIn("still running", parse(Path("out.json").read_text())["notes"][0])
            stat.communicate()
        self.assertEqual([results["request"]["calls"] for results in reports().values()], [5, 7])

    def test_a_fork_that_libc_does_not_tell_of(self):
        self.awake(HOST, "bare-fork")
        self.assertEqual([worker["calls"] for worker in self.only_report()["request"]["workers"]], [1, 2])

    def test_markers_in_the_child_of_a_vfork_do_not_spoil_its_parents(self):
        self.awake(HOST, "vfork")
        self.assert_counted(self.only_report()["parent"], 2000)

    def test_quick_exit_reports(self):
        self.awake(HOST, "quick-exit")
        self.assertEqual(calls_in_all_reports(), {"request": 1})


class Programs(HostCase):
    def test_calls_before_an_exec_are_kept(self):
        for run in self.both_ways():
            run(HOST, "exec", "xxx")
            self.assert_counted(self.only_report()["request"], 40)

    def test_also_in_a_daemon(self):
        self.awake(HOST, "exec-as-a-daemon")
        self.assertEqual(calls_in_all_reports(), {"request": 3})

    def test_a_program_that_is_killed_is_reported_by_the_one_that_started_it(self):
        self.awake(HOST, "shell", f"{marking('killed')} raise 9; true")
        self.assertEqual(list(names_by_file().values()), [["killed"], ["launcher"]])

    def test_programs_with_the_same_pid_in_different_namespaces(self):
        self.need_namespaces()
        for options in ("-Urpf", "-Urpf --mount-proc"):
            for run in self.both_ways():
                run(HOST, "shell", f"for job in 1 2 3; do unshare {options} {HOST} pool exit; done", env=NO_LEAK_CHECK)
                self.assertEqual(calls_in_all_reports(), {"launcher": 1, "request": 123})
                self.assertEqual(len(reports()), 4 if run == self.awake else 1)

    def test_the_last_program_of_a_script_has_the_plain_name(self):
        for shell in ("sh", "bash"):
            self.clear()
            pid = self.awake(shell, "-c", f"{marking('a')} & echo $!; wait; {marking('b')}").stdout.strip()
            self.assertEqual(names_by_file(), {"out.json": ["b"], f"out.{pid}.json": ["a"]})

    def test_programs_that_finish_at_once_all_keep_their_reports(self):
        Path("out.json").write_text("from an earlier run")
        os.utime("out.json", (0, 0))
        self.awake("sh", "-c", f"for i in $(seq 40); do {marking('a')} & done; wait")
        self.assertEqual((len(os.listdir()), calls_in_all_reports()), (40, {"a": 40}))

    def test_and_stay_whole_when_they_share_a_ledger(self):
        self.awake(HOST, "shell", f"for i in $(seq 40); do {HOST} pool exit & done; wait")
        self.assertEqual([results["request"]["calls"] for results in reports().values() if "request" in results], [41] * 40)

    def test_another_run_replaces_the_report(self):
        self.run_program("sh", "-c", f"export HWTALLY_OUTPUT=out.json; for i in $(seq 20); do {marking('a')}; done; {marking('b')}")
        self.assertEqual(names_by_file(), {"out.json": ["b"]})

    def test_python_that_loads_the_library_and_starts_a_program(self):
        self.need_plain_build()
        script = f"""import ctypes, os, subprocess
library = ctypes.CDLL("libhwtally.so.0")
library.hwtally_region_begin(b"python")
subprocess.run("{marking('child')}".split(), env=dict(os.environ), check=True)
subprocess.run("{marking('other')}".split(), env=dict(os.environ, HWTALLY_OUTPUT="out-other.json"), check=True)
library.hwtally_region_end(b"python")"""
        for env, first_line in ((AWAKE, ""), ({}, "import os; os.environ['HWTALLY_OUTPUT'] = 'out.json'\n")):
            self.clear()
            self.run_program(sys.executable, "-c", first_line + script, env=env)
            self.assertEqual(list(names_by_file().values()), [["other"], ["child"], ["python"]])
            self.assertEqual(list(reports())[::2], ["out-other.json", "out.json"])

    def test_stat_and_the_programs_own_output_both_get_every_call(self):
        self.under_stat(HOST, "pool", "exit", env={"HWTALLY_OUTPUT": "out-own.json"})
        self.assertEqual({name: results["request"]["calls"] for name, results in reports().items()}, {"out.json": 41, "out-own.json": 41})


class Confinement(HostCase):
    def test_stat_gets_the_regions_of_another_user(self):
        self.need_root()
        self.under_stat("setpriv", "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups", HOST, "pool", "exit")
        self.assert_counted(self.only_report()["request"], 410)

    def test_and_of_a_program_that_was_not_given_the_descriptor(self):
        ways = [{}] + [{"user": NOBODY}] * (os.geteuid() == 0)
        for more in ways:
            self.under_stat(sys.executable, "-c", f"import subprocess; subprocess.run(['{HOST}', 'pool', 'exit'], check=True, **{more})")
            self.assert_counted(self.only_report()["request"], 410)

    def test_and_of_one_that_cannot_see_stat_either(self):
        self.need_namespaces()
        words = ["unshare", "-Urpf", "--mount-proc", str(HOST), "pool", "exit"]
        self.under_stat(sys.executable, "-c", f"import subprocess; subprocess.run({words}, check=True)", env=NO_LEAK_CHECK)
        self.assert_counted(self.only_report()["request"], 410)

    def test_one_that_cannot_reach_stat_at_all_reports_beside_it(self):
        self.need_namespaces()
        words = ["unshare", "-Urnpf", "--mount-proc", str(HOST), "pool", "exit"]
        self.under_stat(sys.executable, "-c", f"import subprocess; subprocess.run({words}, check=True)", env=NO_LEAK_CHECK)
        self.assertEqual(names_by_file(), {"out.1.json": ["request"], "out.json": ["command"]})
        self.assertEqual(calls_in_all_reports(), {"request": 41})

    def test_a_sandbox_without_file_attributes_costs_no_report(self):
        plain = marking("a")
        confined = f"{HOST} without-attributes 'exec {plain}'"
        for first, second in ((plain, confined), (confined, plain), (confined, confined)):
            self.clear()
            self.awake("sh", "-c", f"{first}; {second}; true")
            self.assertEqual(calls_in_all_reports(), {"a": 2})

    def test_a_program_that_may_not_list_its_descriptors_still_finds_the_ledger(self):
        self.awake(HOST, "shell", f"{HOST} without-listing '{marking('killed')} raise 9; true'")
        self.assertEqual(calls_in_all_reports(), {"launcher": 1, "killed": 1})

    def test_a_report_that_cannot_be_written_is_left_to_a_process_that_can(self):
        jobs = f"for i in 1 2 3; do {HOST} pool exit; done; {HOST} outlive | cat"
        done = self.awake(HOST, "shell", f"{HOST} without-linking '{jobs}'")
        self.assertEqual(calls_in_all_reports(), {"launcher": 1, "serving": 1, "request": 223})
        self.assertEqual(len(re.findall(r"request[ (!)]+41 ", done.stderr)), 3)

    def test_stat_names_the_causes_of_an_empty_report(self):
        self.under_stat("env", "-u", "HWTALLY_REGIONS", HOST, "exec")
        self.assertIn("taken out of its environment", parse(Path("out.json").read_text())["notes"][0])

    def test_in_a_chroot_the_report_goes_to_stat_or_to_stderr(self):
        self.need_namespaces()
        os.mkdir("root")
        self.assertRegex(self.awake("unshare", "-Ur", HOST, "chroot", env=NO_LEAK_CHECK).stderr, r"(?s)cannot write.*request[ (!)]+42 ")
        self.under_stat("unshare", "-Ur", HOST, "chroot", env=NO_LEAK_CHECK)
        self.assertEqual(calls_in_all_reports(), {"request": 42})


if __name__ == "__main__":
    main()
