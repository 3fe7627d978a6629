"""What the tests of the command share. CTest sets BUILD to the build directory, and TIER to quick or slow. Without TIER,
a script runs the tests of both."""

import contextlib
import json
import os
import pty
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

import jsonschema

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["BUILD"])
HWTALLY = BUILD / "hwtally"
TOOL = BUILD / "tests/workload_tool"
BENCHMARKS = BUILD / "tests/known_benchmarks"
SCHEMA = jsonschema.Draft202012Validator(json.loads((SOURCE / "docs/hwtally.schema.json").read_text()))
IS_ROOT = os.geteuid() == 0
SANITIZED = "-fsanitize" in (BUILD / "CMakeCache.txt").read_text()
HUNG_AFTER_SECONDS = 300


def table_of(name):
    return [line.split("\t") for line in (SOURCE / "tests/data" / name).read_text().splitlines()[1:]]


def parse(text):
    """A result document, which must be strict JSON and follow the schema."""
    document = json.loads(text, parse_constant=lambda word: 1 / 0)
    SCHEMA.validate(document)
    return document


def events_of(result):
    return {event["name"]: event for event in result["events"]}


def results_of(document):
    return {"/".join(result["path"]): result for result in document["results"]}


def value(result, event):
    return events_of(result)[event]["value"]


def made_up_event(name, amount, **more):
    unit = "ns" if name.endswith("clock") else "count"
    return dict(name=name, value=amount, unit=unit, status="counted", coverage=1, mode="all", source="perf") | more


def made_up_result(path, duration, events, kind="region", **more):
    return dict(kind=kind, name=path[-1], path=path, machine=0, calls=1, duration_ns=duration, events=events,
                metrics=[]) | more


def made_up_document(results, cpu="Some CPU", host="host"):
    return dict(format="hwtally", version=1, machines=[dict(cpu=cpu, kernel="6.1", host=host)], results=results)


def text_so_far(name):
    """Of a file that another process may not have made yet, or may be in the middle of writing."""
    return Path(name).read_text(errors="replace") if Path(name).exists() else ""


def with_default_interrupt():
    """For a child, since the tests may themselves have been started with SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def on_terminal(*words):
    """What a program writes to stderr when that is a terminal."""
    ours, theirs = pty.openpty()
    text = b""
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=theirs), open(ours, "rb", buffering=0) as terminal:
        os.close(theirs)
        with contextlib.suppress(OSError):
            while more := terminal.read(4096):
                text += more
    return text.decode()


class Case(unittest.TestCase):
    """Each test has a directory of its own to work in."""

    def setUp(self):
        self.directory = Path(tempfile.mkdtemp(prefix="hwtally-test-"))
        self.addCleanup(shutil.rmtree, self.directory)
        self.directory.chmod(0o777)
        os.chdir(self.directory)

    def need(self, program):
        if not shutil.which(program):
            self.skipTest(f"{program} is not installed")

    def need_setuid(self):
        if not IS_ROOT or os.statvfs(".").f_flag & os.ST_NOSUID or "NoNewPrivs:\t1" in Path("/proc/self/status").read_text():
            self.skipTest("this needs root, and a system that honours setuid")

    def run_program(self, *words, status=0, env=None, **more):
        words = [word if isinstance(word, bytes) else str(word) for word in words]
        more.setdefault("stdin", None if "input" in more else subprocess.DEVNULL)
        done = subprocess.run(words, capture_output=True, encoding="utf-8", errors="replace", timeout=HUNG_AFTER_SECONDS,
                              env=os.environ | (env or {}), check=False, **more)
        if done.returncode == 77 and status != 77:
            self.skipTest(done.stdout.strip())
        if status is not None:
            self.assertIn(done.returncode, status if isinstance(status, tuple) else (status,), done.stdout + done.stderr)
        return done

    def wait_until(self, condition):
        deadline = time.monotonic() + HUNG_AFTER_SECONDS
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.002)

    def run_until(self, condition, *words):
        """Runs a program that ends with its stdin, and closes that once the condition holds. Its stderr is the file "stderr"."""
        with open("stderr", "wb") as stderr, subprocess.Popen([str(word) for word in words], stdin=subprocess.PIPE, stderr=stderr) as process:
            self.wait_until(lambda: process.poll() is not None or condition())
            self.assertTrue(condition(), text_so_far("stderr"))
        self.assertEqual(process.returncode, 0, text_so_far("stderr"))

    def hwtally(self, *words, **more):
        return self.run_program(HWTALLY, *words, **more)

    def stat(self, *words, before=(), **more):
        """The first result of `hwtally stat`."""
        return parse(self.run_program(*before, HWTALLY, "stat", "--format", "json", *words, **more).stderr)["results"][0]

    def as_ordinary_user(self, *words, **more):
        """Runs a copy of the command, since the build may be out of that user's reach."""
        if not IS_ROOT:
            return self.hwtally(*words, **more)
        return self.run_program(shutil.copy(HWTALLY, self.directory), *words, user=65534, group=65534, extra_groups=[], **more)

    def save(self, name, document):
        Path(name).write_text(json.dumps(document))
        return name

    def assert_faults(self, number, least, most):
        """A sanitizer's own memory takes page faults too."""
        self.assert_between(number, least, 3 * most if SANITIZED else most)

    def assert_between(self, number, least, most):
        self.assertTrue(least <= number <= most, f"{number} is not between {least} and {most}")


def slow(test):
    """Leaves one test method to `make test-all`."""
    test.tier = "slow"
    return test


class TierLoader(unittest.TestLoader):
    def getTestCaseNames(self, testCaseClass):
        names = super().getTestCaseNames(testCaseClass)
        if "TIER" not in os.environ:
            return names
        return [name for name in names if getattr(getattr(testCaseClass, name), "tier", "quick") == os.environ["TIER"]]


def main():
    result = unittest.main(exit=False, verbosity=2, testLoader=TierLoader()).result
    sys.exit(1 if not result.wasSuccessful() else 77 if len(result.skipped) >= result.testsRun else 0)
