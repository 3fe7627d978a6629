"""The library must not harm the program that it is in: its descriptors, memory, threads and files."""

import json
import os
import re
import resource
import signal
from pathlib import Path

from hosts import HOST, HWTALLY, PROGRAMS, HostCase, calls_in_all_reports, faults_of, main, numbers_in, reports
from support import events_of, parse, text_so_far


def limited(kind, value):
    return lambda: resource.setrlimit(kind, (value, value))


class Descriptors(HostCase):
    def test_numbers_that_the_host_reuses_are_left_alone_and_counting_resumes(self):
        for fast in "10":
            self.awake(HOST, "reuse-numbers", env={"HWTALLY_FAST_READ": fast})
            results = self.only_report()
            for name, faults in {"before": 100, "hit": 100, "around/inside": 1000, "after": 1000}.items():
                self.assert_counted(results[name], faults)
            self.assertEqual([faults_of(results[name])[1] for name in ("around", "around/hit")], ["partial"] * 2)
            self.assertGreaterEqual(faults_of(results["around"])[0], 1000)
            self.assertIn("closed", events_of(results["around"])["page-faults"]["reason"])

    def test_the_exit_closes_none_of_the_hosts(self):
        count = int(self.awake(HOST, "log-on-a-reused-number").stdout)
        self.assertEqual(Path("log").read_text(), "x" * count)

    def test_a_close_between_quiet_calls_is_noticed(self):
        self.awake(HOST, "close-between-quiet-calls")
        results = self.only_report()
        faults, status = faults_of(results["call"])
        self.assertTrue(status == "partial" or faults >= 10, (faults, status))
        self.assert_counted(results["next phase"], 1000)

    def test_a_set_goes_on_too(self):
        for scope in ("thread", "process"):
            self.run_program(HOST, "close-under-a-set", scope)

    def test_a_daemon_that_closes_all_and_drops_root_is_counted_as_its_new_user(self):
        self.awake(HOST, "close-and-drop-root", env={"ASAN_OPTIONS": "detect_leaks=0"})
        self.assert_counted(self.only_report()["as nobody"], 1000)

    def test_the_host_gets_the_numbers_that_it_would_have_had(self):
        for limit in (1024, resource.getrlimit(resource.RLIMIT_NOFILE)[1]):
            for run in self.both_ways():
                run(HOST, "expect-own-numbers", preexec_fn=limited(resource.RLIMIT_NOFILE, limit))
                self.assertEqual(calls_in_all_reports(), {"thread": 300})


class Counters(HostCase):
    def test_prctl_does_not_stop_them(self):
        self.awake(HOST, "pause-with-prctl")
        results = self.only_report()
        self.assert_counted(results["short"], 10)
        self.assert_counted(results["long"], 1000)
        self.assertGreaterEqual(events_of(results["long"])["context-switches"]["value"], 50)

    def test_a_sandbox_without_faults_gives_none(self):
        self.need_plain_build()
        for run in (self.awake, lambda *words, **more: self.run_program(HWTALLY, "stat", "-oout.json", *words, **more)):
            run(HOST, "exec", env={"LD_PRELOAD": str(PROGRAMS / "like_gvisor.so")})
            events = events_of(*self.only_report().values())
            self.assertEqual([events[name]["status"] for name in ("task-clock", "page-faults", "context-switches")],
                             ["counted", "unavailable", "partial"])
            self.assertIn("counts no page faults", events["page-faults"]["reason"])
            self.assertIn("has no perf_event_open", events["cpu-migrations"]["reason"])

    def test_a_filter_that_kills_is_found_out(self):
        resource.setrlimit(resource.RLIMIT_CORE, (resource.getrlimit(resource.RLIMIT_CORE)[1],) * 2)
        self.addCleanup(resource.setrlimit, resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
        for command in (f"HWTALLY_OUTPUT=out.json {HOST} exec", f"{HWTALLY} stat --regions -o out.json {HOST} exec"):
            self.run_program(HOST, "under-a-filter", command)
            request = self.only_report()["request"]
            self.assert_counted(request, 10)
            self.assertEqual(events_of(request)["page-faults"]["source"], "rusage")
            self.assertIn("seccomp filter kills", events_of(request)["cpu-migrations"]["reason"])
        checks = json.loads(self.run_program(HOST, "under-a-filter", f"{HWTALLY} doctor --format=json").stdout)["checks"]
        self.assertEqual(checks[0]["cause"], "seccomp")
        self.assertEqual(os.listdir(), ["out.json"])

    def test_so_is_one_that_is_added_later(self):
        self.awake(HOST, "add-filters")
        sources = {name: events_of(result)["page-faults"].get("source") for name, result in self.only_report().items()}
        self.assertEqual([sources[name] for name in ("harmless", "request", "lethal")], ["perf", "rusage", "rusage"])

    def test_finding_out_does_not_use_up_a_new_pid_namespace(self):
        self.awake(HOST, "filter-after-unshare", env={"ASAN_OPTIONS": "detect_leaks=0"})
        self.assertEqual(calls_in_all_reports(), {"request": 1})


class MemoryAndThreads(HostCase):
    def test_no_marker_calls_the_hosts_allocator(self):
        self.need_plain_build()
        vendors = {"HWTALLY_EVENTS": "page-faults,INST_RETIRED.ANY_P", "LIBPFM_FORCE_PMU": "skl"}
        for env in ({}, {"HWTALLY_EVENTS": "@all,kmem:*"}, {"HWTALLY_EVENTS": "cylces"}, vendors):
            done = self.awake(PROGRAMS / "allocator", env=env | {"HWTALLY_OUTPUT": "/dev/null" if env else "out.json"})
            self.assertEqual(int(done.stdout), 12000)
        self.assertEqual(sum(calls_in_all_reports().values()), 12000)

    def test_the_smallest_stack_is_enough(self):
        self.need_plain_build()
        self.assertIn("</html>", self.awake(HOST, "small-stack").stdout)
        self.assertEqual(calls_in_all_reports(), {"small": 1, "recorded": 1})

    def test_no_call_is_a_cancellation_point(self):
        self.awake(HOST, "cancel")
        self.assertEqual(calls_in_all_reports(), {"cancelled": 20, "recorded": 40})

    def test_no_thread_is_left_running(self):
        self.awake(HOST, "unshare", "page-faults")

    def test_markers_work_in_every_round_of_key_destructors(self):
        calls = int(self.awake(HOST, "key-destructors").stdout)
        self.assertEqual(calls_in_all_reports(), {"destructor": calls})

    def test_a_marker_in_a_signal_handler_is_counted_or_refused(self):
        self.awake(HOST, "signals")
        self.assertEqual(calls_in_all_reports(), {"counted": numbers_in("begins")[0]})

    def test_exit_and_fork_while_threads_are_marking(self):
        for _ in range(3):
            self.clear()
            self.awake(HOST, "exit-while-marking", env={"ASAN_OPTIONS": "detect_leaks=0"})
            # A thread may have been stopped between its begin and its own count.
            self.assert_between(calls_in_all_reports()["counted"] - numbers_in("begins")[0], 0, 4)

    def test_with_jemalloc(self):
        self.need_plain_build()
        library = next(Path("/usr/lib").glob("*/libjemalloc.so.2"), None) or self.skipTest("jemalloc is not installed")
        self.awake(HOST, "pool", "exit", env={"LD_PRELOAD": str(library)})
        self.assert_counted(self.only_report()["request"], 410)


class Linking(HostCase):
    FIRST, SECOND, SHARED = (PROGRAMS / f"{name}_plugin.so" for name in ("first", "second", "shared"))

    def plugins(self, *steps):
        return self.awake(PROGRAMS / "plugin_host", *steps, env={"ASAN_OPTIONS": "detect_odr_violation=0"})

    def test_static_and_shared_give_the_same_report_from_constructors_to_destructors(self):
        for program in ("whole_life", "static_whole_life"):
            for run in self.both_ways():
                run(PROGRAMS / program)
                self.assertEqual(calls_in_all_reports(), dict(constructor=1, main=1, thread=10, atexit=1, destructor=1))
                self.assert_counted(self.only_report()["thread"], 1000)

    def test_a_thread_outlives_the_plugin(self):
        # With 40 keys taken, the library cannot watch for the thread's exit.
        for keys in (0, 40):
            self.clear()
            counts = self.plugins("keys", keys, "load", self.FIRST, "descriptors", 0, "thread", "a", "unload", self.FIRST, "descriptors", 0)
            self.assertEqual(len(set(counts.stdout.split())), 1)
            self.assert_counted(self.only_report()["a"], 100)

    def test_two_copies_each_report(self):
        self.plugins("load", self.FIRST, "work", "a", "load", self.SECOND, "work", "b")
        self.assertEqual(sorted(map(list, reports().values())), [["a"], ["b"]])

    def test_a_copy_that_another_has_taken_over_does_not_put_it_to_sleep(self):
        self.plugins("load-globally", self.FIRST, "thread", "a", "load", self.SECOND, "work", "b", "unload", self.SECOND,
                     "load", self.SHARED, "work", "c")
        self.assertEqual(calls_in_all_reports(), dict(a=1, b=1, c=1))

    def test_reloading_loses_and_leaks_nothing(self):
        counts = self.plugins(*("load", self.FIRST, "work", "a", "unload", self.FIRST, "descriptors", 0) * 20).stdout.split()
        self.assertEqual((len(set(counts)), calls_in_all_reports()), (1, {"a": 20}))

    def test_loading_leaves_the_environment_alone(self):
        self.plugins("load", self.SHARED, "work", "a")
        self.assertEqual(list(self.only_report()), ["a"])

    def test_files_may_differ_in_exceptions_and_in_disabling(self):
        if not (PROGRAMS / "mixed_flags").exists():
            self.skipTest("there is no C++ compiler")
        self.awake(PROGRAMS / "mixed_flags")
        self.assertEqual(list(self.only_report()), ["session", "enabled"])


class Size(HostCase):
    def setUp(self):
        super().setUp()
        self.need_plain_build()

    def peak_mib(self, *words, status=0, **more):
        self.need("time")
        return int(self.run_program("time", "-f%M", *words, status=status, **more).stderr.split()[-1]) / 1024

    def test_many_regions_are_written_and_read_in_little_memory(self):
        for name in ("out.txt", "out.json"):
            self.assertLess(self.peak_mib(HOST, "names", 100000, env={"HWTALLY_OUTPUT": name}), 150)
        self.assertLess(self.peak_mib(HWTALLY, "report", "out.json", "-o", "again.txt"), 300)
        for name in ("out.txt", "again.txt"):
            self.assertEqual(len(set(re.findall(r"^request (\d+)[ (!)]+ 1 ", Path(name).read_text(), re.M))), 100000)

    def test_a_host_that_has_used_up_its_memory_gets_a_report_or_a_message(self):
        self.awake(HOST, "use-up-memory", 4000, preexec_fn=limited(resource.RLIMIT_AS, 100 << 20))
        self.assertEqual(len(calls_in_all_reports()), 1000)
        self.clear()
        done = self.awake(HOST, "use-up-memory", 0, preexec_fn=limited(resource.RLIMIT_AS, 100 << 20))
        self.assertTrue(len(calls_in_all_reports()) == 1000 or "memory" in done.stderr, done.stderr)

    def test_a_host_that_lowers_its_address_limit_keeps_the_use_of_it(self):
        for run in self.both_ways():
            run(HOST, "lower-the-address-limit", 10000)
            self.assertEqual(len(calls_in_all_reports()), 10001)

    def test_an_ordinary_user_can_still_lock_all_memory(self):
        self.run_program(HOST, "try-locking")
        for run in self.both_ways():
            run(HOST, "lock-memory", 10000)
            self.assertEqual(len(calls_in_all_reports()), 10001)

    def test_markers_that_find_no_memory_cost_the_later_ones_nothing(self):
        begun, refused = map(int, self.awake(HOST, "mark-with-no-room").stdout.split())
        calls = calls_in_all_reports()
        self.assertEqual((calls.pop("after"), calls.total()), (1, begun))
        self.assertIn(f"{refused} calls went unrecorded", Path("out.json").read_text())

    def test_the_ledger_grows_without_its_descriptor(self):
        for run in self.both_ways():
            run(HOST, "close-then-names", 10000)
            self.assertEqual(len(calls_in_all_reports()), 10000)

    def test_and_without_a_file_at_all(self):
        done = self.awake(HOST, "names", 10000, env={"HWTALLY_OUTPUT": "-"}, preexec_fn=limited(resource.RLIMIT_FSIZE, 0))
        self.assertEqual(len(set(re.findall(r"^request (\d+)[ (!)]+ 1 ", done.stderr, re.M))), 10000)

    def test_the_ledger_grows_under_valgrind(self):
        self.need("valgrind")
        done = self.under_stat("valgrind", "-q", "--tool=none", HOST, "names", 10000)
        self.assertEqual((len(calls_in_all_reports()), done.stderr), (10000, ""))

    def test_a_file_of_empty_items_is_refused_in_little_memory(self):
        head = '"format": "hwtally", "version": 1, '
        items = "{}," * 3000000 + "{}"
        for text in ('{%s"results": [%s]}', '{%s"machines": [%s]}', '{%s"results": [{"events": [%s]}]}', '# YAML\n{%s"notes": [%s]}'):
            Path("bad").write_text(text % (head, items))
            self.assertLess(self.peak_mib(HWTALLY, "report", "bad", status=2), 100)


class Files(HostCase):
    def test_a_report_follows_the_hosts_output_in_the_same_file(self):
        for command in (f"HWTALLY_OUTPUT=/dev/stdout {HOST} print", f"HWTALLY_OUTPUT=log {HOST} print",
                        f"HWTALLY_OUTPUT=- {HOST} print wide 2>&1", f"{HWTALLY} stat --regions -o /dev/stdout {HOST} print",
                        f"{HWTALLY} stat -I 100000 -o /dev/fd/3 {HOST} print 3>&1"):
            self.run_program("sh", "-c", f"{{ {command}; echo after; }} >log")
            self.assertRegex(Path("log").read_text(), r"(?s)\Athe host's line\n.*wall-time.*\nafter\n\Z")

    def test_intervals_keep_the_old_file_until_there_is_one(self):
        Path("old.json").write_text("precious")
        self.run_program(HWTALLY, "stat", "-I", 10, "-o", "old.json", "./no-such-command", status=127)
        self.assertEqual(Path("old.json").read_text(), "precious")

    def test_a_file_of_intervals_that_is_cut_anywhere_keeps_its_whole_ones(self):
        for name, end in (("all.json", "\n"), ("all.yaml", "\n...\n")):
            self.run_until(lambda: text_so_far(name).count(end) >= 3,
                           HWTALLY, "stat", "-I", 10, "--interval-count=3", "-e", "duration_time", "--name=é", "-o", name, "cat")
            text = Path(name).read_bytes()
            whole = text[:text.rindex(end.encode(), 0, -len(end)) + len(end)]
            Path("cut").write_bytes(whole)
            expected = parse(self.run_program(HWTALLY, "report", "--format=json", "cut").stdout)["results"]
            for length in [*range(len(whole) + 1, len(text) - 2, 7), text.rindex("é".encode()) + 1]:
                Path("cut").write_bytes(text[:length])
                document = json.loads(self.run_program(HWTALLY, "report", "--format=json", "cut").stdout)
                self.assertEqual(document["results"], expected)
                self.assertIn("middle of an interval", document["notes"][0])

    def test_a_kill_while_writing_leaves_the_old_file_and_nothing_else(self):
        Path("out.json").write_text("precious")
        self.awake(HOST, "die-while-reporting", 10000, status=-signal.SIGKILL)
        self.assertEqual((os.listdir(), Path("out.json").read_text()), (["out.json"], "precious"))

    def test_past_a_size_limit_the_report_goes_to_stderr(self):
        for limit in (0, 500):
            done = self.awake(HOST, "pool", "exit", preexec_fn=limited(resource.RLIMIT_FSIZE, limit))
            self.assertRegex(done.stderr, r"(?s)File too large.*request[ (!)]+41 ")
            self.assertEqual(os.listdir(), [])

    def test_on_a_full_disk_too(self):
        self.need_namespaces()
        os.mkdir("disk")
        script = f"mount -t tmpfs -o size=4k none disk && cd disk && echo precious >out.json && {HOST} pool exit && cat * && ls -A"
        done = self.awake("unshare", "-Urm", "sh", "-c", script)
        self.assertRegex(done.stderr, r"(?s)No space left.*request[ (!)]+41 ")
        self.assertEqual(done.stdout, "precious\nout.json\n")


if __name__ == "__main__":
    main()
