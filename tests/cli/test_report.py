"""Regions switched on from outside, and hwtally report."""

import json
import os
import random
import shutil
import socket
from pathlib import Path

import yaml
from support import (BUILD, SCHEMA, SOURCE, TOOL, Case, events_of, made_up_document, made_up_event,
                     made_up_result, main, parse, results_of, slow, value)


def region(name, faults):
    return ["begin", name, "faults", faults, "end", name]


def read(name):
    return results_of(parse(Path(name).read_text()))


class FromOutside(Case):
    def test_dormant_regions_leave_no_trace(self):
        self.assertEqual(self.run_program(TOOL, *region("a", 1)).stderr, "")
        self.run_program(TOOL, "faults", 1, env={"HWTALLY_OUTPUT": "out.json"})
        self.assertEqual(os.listdir(), [])

    def test_the_path_is_expanded_and_forked_workers_share_one_report(self):
        self.run_program(TOOL, "fork", 3, *region("a", 3000), "cd", "/", *region("a", 1000),
                         env={"HWTALLY_OUTPUT": "%h-%r-100%%.json", "SLURM_PROCID": "7", "HWTALLY_EVENTS": " Faults ,\r\ncs\r\n"})
        self.assertEqual(os.listdir(), [f"{socket.gethostname()}-7-100%.json"])
        result = read(os.listdir()[0])["a"]
        self.assertEqual([round(value(worker, "Faults"), -3) for worker in result["workers"]], [3000, 1000])

    def test_no_report_overwrites_another(self):
        self.run_program(TOOL, "session", "start", *region("first", 1), "session", "end", "system", f"{TOOL} begin child end child",
                         "session", "start", *region("second", 1), env={"HWTALLY_OUTPUT": "out.json"})
        self.assertIn("first", read("out.json"))
        self.assertEqual(list(read("out.2.json")), ["session", "second"])
        child, = set(os.listdir()) - {"out.json", "out.2.json"}
        self.assertEqual(list(read(child)), ["child"])

    def test_a_daemon_reports_after_its_parent_has_gone(self):
        self.run_program(TOOL, "daemon", 0, *region("late", 1), env={"HWTALLY_OUTPUT": "out.json"})
        self.assertEqual([list(read(name)) for name in os.listdir()], [["late"]])

    def test_a_misspelt_event_is_named_and_time_is_still_measured(self):
        table = self.run_program(TOOL, *region("a", 1), env={"HWTALLY_OUTPUT": "-", "HWTALLY_EVENTS": "cylces"}).stderr
        self.assertRegex(table, r"(?s)wall-time.*did you mean 'cycles'")

    def test_stat_collects_regions_from_programs_that_are_killed(self):
        script = f"{TOOL} begin a faults 1000 end a raise 9; {TOOL} session start begin a faults 2000 end a session end"
        self.hwtally("stat", "--regions", "-o", "out.json", "--name", "both", "sh", "-c", script)
        results = read("out.json")
        self.assertEqual((list(results), results["a"]["calls"]), (["both", "session", "a"], 2))
        self.assertEqual(round(value(results["a"], "page-faults"), -3), 3000)

    def test_a_setuid_program_ignores_the_environment(self):
        self.need_setuid()
        program = shutil.copy(BUILD / "tests/static_workload_tool", self.directory)
        settings = {"env": {"HWTALLY_OUTPUT": "-", "ASAN_OPTIONS": "detect_leaks=0"}}
        self.assertIn("wall-time", self.run_program(program, *region("a", 1), **settings).stderr)
        os.chown(program, 65534, 65534)
        os.chmod(program, 0o4700)
        self.assertNotIn("wall-time", self.run_program(program, *region("a", 1), status=None, **settings).stderr)


class Merging(Case):
    def ranks(self, count):
        return [self.save(f"{rank}.json", made_up_document([
            made_up_result(["solve"], 1000 * rank, [made_up_event("page-faults", rank)]),
            made_up_result(["solve", f"part {rank % 2}"], 10, [made_up_event("cycles", 5) if rank > 1 else
                                                               dict(name="cycles", value=None, unit="count", status="unavailable", reason="no PMU")]),
            made_up_result(["ls"], 10 * rank, [made_up_event("page-faults", rank)], kind="command"),
        ], host=f"node{rank // 2}")) for rank in range(1, count + 1)]

    def test_sum_least_most_and_imbalance(self):
        document = parse(self.hwtally("report", "--format=json", *self.ranks(4)).stdout)
        results = results_of(document)
        self.assertEqual(list(results), ["solve", "solve/part 1", "solve/part 0", "ls"])
        self.assertEqual(events_of(results["solve"])["page-faults"]["spread"],
                         dict(workers=4, sum=10, min=1, max=4, imbalance=0.6, min_worker="1.json", max_worker="4.json"))
        self.assertEqual((value(results["solve"], "page-faults"), results["solve"]["duration_ns"], results["solve"]["calls"]), (10, 10000, 4))
        self.assertEqual([document["machines"][worker["machine"]]["host"] for worker in results["solve"]["workers"]],
                         ["node0", "node1", "node1", "node2"])
        cycles = events_of(results["solve/part 1"])["cycles"]
        self.assertEqual((cycles["value"], cycles["status"], cycles["reason"]), (5, "partial", "1 of 2 workers could not count it: no PMU"))
        self.assertEqual((results["ls"]["duration_ns"], results["ls"]["samples"]), (25, [10, 20, 30, 40]))

    def test_many_files_keep_only_the_spread(self):
        result = results_of(parse(self.hwtally("report", "--format=json", *self.ranks(300)).stdout))["solve"]
        self.assertEqual((value(result, "page-faults"), result["workers"], result["spread"]["workers"]), (45150, [], 300))

    def test_files_as_people_save_them(self):
        clean = Path(self.ranks(1)[0]).read_text()
        expected = self.hwtally("report", "--format=json", "1.json").stdout
        pretty = json.dumps(json.loads(clean), indent=2, sort_keys=True)
        for data in (b"\xef\xbb\xbf" + clean.encode(), ("\n " + pretty + "\n\n").replace("\n", "\r\n").encode(), pretty.encode("utf-16")):
            Path("saved").write_bytes(data)
            self.assertEqual(self.hwtally("report", "--format=json", "saved").stdout, expected)

    def test_the_layout_of_a_file_and_the_ends_of_the_buffers_change_nothing(self):
        document = json.loads(Path(self.ranks(1)[0]).read_text()) | {"notes": ['a "quoted" {[ note \\'], "marker_cost_ns": 55.5, "more": None}
        expected = self.hwtally("report", "--format=json", self.save("clean.json", document)).stdout
        chance = random.Random(9)
        for _ in range(150):
            members = chance.sample(list(document.items()), len(document))
            blanks = ["".join(chance.choices(" \t\r\n", k=chance.randrange(3))) for _ in range(2)]
            text = json.dumps(dict(members), separators=(f"{blanks[0]},{blanks[1]}", f"{blanks[1]}:{blanks[0]}"))
            # The first buffer ends at a random place in the text.
            Path("laid out").write_text("{" + " " * (65535 - chance.randrange(1, len(text))) + text[1:])
            self.assertEqual(self.hwtally("report", "--format=json", "laid out").stdout, expected)

    def test_bad_files_are_refused_by_name(self):
        good = self.ranks(1)[0]
        text = Path(good).read_text()
        as_yaml = self.hwtally("report", "--format=yaml", good).stdout
        for content, message in [
                (text[:-20], "truncated"), (as_yaml[:as_yaml.rindex("- kind")], "truncated"), ("", "empty"),
                ('{"benchmarks": []}', "not a hwtally result"), ("a,b\n1,2\n", "not a hwtally result"),
                (text.replace('"version": 1', '"version": 2'), "newer hwtally"), (text + text, "several documents"),
                (text.replace('"value": 1,', '"value": NaN,'), '"value" is not a number'),
                (text.replace('"value": 1,', '"value": 18446744073709551616,'), '"value" is not a number'),
                (text.replace('"machine": 0', '"machine": 1'), '"machine" is not a whole number in range'),
                (text.replace("counted", "guessed"), '"status" has an unknown value'), ("[" * 100000, "not a hwtally result"),
                (text.replace('"results"', '"results": [], "results"'), "given twice"), (text.replace(', "version"', '\n"version"'), "not valid JSON.*line 2")]:
            Path("bad.json").write_text(content)
            self.assertRegex(self.hwtally("report", good, "bad.json", "-o", "out.json", status=2).stderr, f"bad.json: .*{message}")
        self.assertFalse(Path("out.json").exists())

    def test_files_of_earlier_releases_open_whole(self):
        for path in (SOURCE / "tests/data").glob("version-*.json"):
            self.assertEqual(parse(self.hwtally("report", "--format=json", path).stdout), json.loads(path.read_text()))


class Examples(Case):
    def example(self, name, *words, **more):
        if not (BUILD / "examples" / name).exists():
            self.skipTest(f"the example {name} was not built")
        return self.run_program(BUILD / "examples" / name, *words, **more)

    def test_counters_session_and_wrapper(self):
        self.assertRegex(self.example("counters").stdout, r"took 1\d\d\d page faults")
        self.assertIn("task-clock", self.example("session").stderr)
        self.assertRegex(self.example("wrapper").stdout, r"[1-9]\d* page faults")

    def test_regions(self):
        self.example("regions", env={"HWTALLY_OUTPUT": "out.json"})
        self.assertEqual({name: len(result["workers"]) for name, result in read("out.json").items()}, {"job": 2, "job/fill": 2, "job/sort": 2})

    def test_stress(self):
        document = yaml.safe_load(self.example("stress").stderr)
        SCHEMA.validate(document)
        results = results_of(document)
        self.assertEqual([len(results[name]["workers"]) for name in ("cpu", "memory", "sleep")], [4, 4, 4])
        self.assertGreater(events_of(results["memory"])["page-faults"]["per_second"], 0)
        self.assertGreater(value(results["memory"], "page-faults"), 3900)
        self.assertEqual(results["cpu"]["metrics"][0]["name"], "cpus-utilised")

    def test_benchmark(self):
        self.assertIn("B/s", self.example("benchmark", "--time=0.002").stdout)

    @slow
    def test_mpi(self):
        self.need("mpirun")
        if not (BUILD / "examples/mpi").exists():
            self.skipTest("the MPI example was not built")
        self.run_program("mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo", "-n", 3,
                         "-x", "HWTALLY_OUTPUT=rank%r.json", BUILD / "examples/mpi", env={"ASAN_OPTIONS": "detect_leaks=0"})
        compute = results_of(parse(self.hwtally("report", "--format=json", *sorted(os.listdir())).stdout))["compute"]
        self.assertEqual([worker["worker"] for worker in compute["workers"]], ["rank0.json", "rank1.json", "rank2.json"])


if __name__ == "__main__":
    main()
