"""Hosts with tracepoints, whose last close is slow. It runs under tests/with-tracefs."""

import subprocess
import sys
from pathlib import Path

from hosts import HOST, PROGRAMS, HostCase, main
from support import value

TRACEPOINT = "syscalls:sys_enter_getppid"
ID_FILE = Path("/sys/kernel/tracing/events", *TRACEPOINT.split(":"), "id")


def show_the_id_to_everyone():
    """The options of tracefs are the whole machine's, so a copy is mounted over it, in this mount namespace alone."""
    number = ID_FILE.read_text()
    subprocess.run(["mount", "-t", "tmpfs", "none", "/sys/kernel/tracing"], check=True)
    ID_FILE.parent.mkdir(parents=True)
    ID_FILE.write_text(number)


class Tracepoints(HostCase):
    def setUp(self):
        super().setUp()
        if not ID_FILE.exists():
            self.skipTest("this kernel has no system call tracepoints")

    def test_a_close_leaves_no_thread_running(self):
        self.awake(HOST, "unshare", TRACEPOINT)

    def test_a_plugin_can_be_unloaded_right_after_a_close(self):
        plugin = PROGRAMS / "first_plugin.so"
        self.run_program(PROGRAMS / "plugin_host", *("load", plugin, "open_and_close", TRACEPOINT, "unload", plugin) * 2)

    def test_the_tracepoint_stays_registered_from_thread_to_thread(self):
        done = self.awake(HOST, "threads", 100, env={"HWTALLY_EVENTS": TRACEPOINT})
        self.assertEqual((int(done.stdout), value(self.only_report()["thread"], TRACEPOINT)), (1, 100))


if __name__ == "__main__":
    if "ordinary" in sys.argv and ID_FILE.exists():
        show_the_id_to_everyone()
    main()
