"""What the tests of the library inside other programs share. With the argument "ordinary", they drop root."""

import atexit
import json
import os
import shutil
import struct
import sys
import tempfile
from collections import Counter
from pathlib import Path

import support
from support import BUILD, SANITIZED, Case, events_of, parse, results_of

NOBODY = 65534

# Copies, since the build may be out of an ordinary user's reach.
PROGRAMS = Path(tempfile.mkdtemp(prefix="hwtally-hosts-"))
atexit.register(shutil.rmtree, PROGRAMS)
for path in [BUILD / "hwtally", BUILD / "libhwtally.so.0", BUILD / "tests/workload_tool", *(BUILD / "tests/hosts").iterdir()]:
    if path.is_file() and os.access(path, os.X_OK):
        shutil.copy(path, PROGRAMS)
PROGRAMS.chmod(0o755)
os.environ["LD_LIBRARY_PATH"] = str(PROGRAMS)
HOST, TOOL, HWTALLY = PROGRAMS / "host", PROGRAMS / "workload_tool", PROGRAMS / "hwtally"
AWAKE = {"HWTALLY_OUTPUT": "out.json"}


def reports():
    return {path.name: results_of(parse(path.read_text())) for path in sorted(Path().glob("out*.json"))}


def calls_in_all_reports():
    """By the region's own name, wherever it is nested. It skips the schema, which is slow for large reports."""
    calls = Counter()
    for path in Path().glob("out*.json"):
        for result in json.loads(path.read_text())["results"]:
            calls[result["name"]] += result["calls"] * (result["kind"] == "region")
    return +calls


def faults_of(result):
    event = events_of(result)["page-faults"]
    return event["value"], event["status"]


def numbers_in(path):
    data = Path(path).read_bytes()
    return struct.unpack(f"{len(data) // 8}Q", data)


class HostCase(Case):
    def clear(self):
        for path in Path().glob("out*.json"):
            path.unlink()

    def awake(self, *words, env=None, **more):
        """It returns once every process that has the program's stdout or stderr has gone."""
        return self.run_program(*words, env=AWAKE | (env or {}), **more)

    def under_stat(self, *words, **more):
        return self.run_program(HWTALLY, "stat", "--regions", "--name=command", "-o", "out.json", "--", *words, **more)

    def both_ways(self):
        for run in (self.awake, self.under_stat):
            self.clear()
            yield run

    def only_report(self):
        (name, results), = reports().items()
        self.assertEqual(name, "out.json")
        return results

    def assert_counted(self, result, faults):
        value, status = faults_of(result)
        self.assertEqual(status, "counted")
        self.assert_between(value, faults, 3 * faults + 3000 if SANITIZED else faults + 20 * result["calls"])

    def need_root(self):
        if os.geteuid() != 0:
            self.skipTest("this needs root")

    def need_plain_build(self):
        if SANITIZED:
            self.skipTest("a sanitizer has its own ideas about memory")

    def need_namespaces(self):
        if self.run_program("unshare", "-Urpf", "--mount-proc", "true", status=None).returncode != 0:
            self.skipTest("this user may not make namespaces")


def main():
    if "ordinary" in sys.argv:
        sys.argv.remove("ordinary")
        if os.geteuid() == 0:
            os.chown(PROGRAMS, NOBODY, NOBODY)
            os.setgroups([])
            os.setgid(NOBODY)
            os.setuid(NOBODY)
            os.environ["PATH"] = "/usr/bin:/bin"
    support.main()
