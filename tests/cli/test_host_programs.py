"""Real programs, with a region around each write and each malloc. They must do what they do without, and the
reports must hold the calls that the preloaded library itself counted."""

import os
import shutil
import signal
import sys
from pathlib import Path

from hosts import PROGRAMS, HostCase, calls_in_all_reports, main, numbers_in
from support import slow

PIPELINE = "exec 3>&1; seq 20000 | sort -r | while read -r n; do [ $n -gt 19990 ] && echo $n >&3; done; (yes | head -n 3); exit 7"

POOL = """
import multiprocessing
for method in ("fork", "spawn", "forkserver"):
    pool = multiprocessing.get_context(method).Pool(3)
    print(sum(pool.map(abs, range(-1000, 0))), flush=True)
    pool.close()
    pool.join()
"""

GIT = """
set -e; rm -rf one two; git init -qb main one; cd one; seq 1000 >file; git add file; git commit -qm first
git gc -q; git clone -q "file://$PWD" ../two; cd ../two; git log --stat; git status --short; exit 0
"""
GIT_SETTINGS = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER")
                for key, value in dict(NAME="test", EMAIL="test@example.org", DATE="2020-01-01T00:00Z").items()}

# The server keeps descriptor 9, which is the test's stdout, so the run ends when the server has.
REDIS = """
./redis-server --dbfilename "$$.rdb" --port 0 --unixsocket "$PWD/socket" --pidfile "$PWD/pid" --daemonize yes --save '' 9>&1 >/dev/null
until [ "$(redis-cli -s socket ping 2>/dev/null)" = PONG ]; do sleep 0.01; done
redis-cli -s socket -r 200 incr count | tail -n 1
redis-cli -s socket bgsave
until redis-cli -s socket info persistence | grep -q rdb_bgsave_in_progress:0; do sleep 0.01; done
redis-cli -s socket shutdown; exit 0
"""


class RealPrograms(HostCase):
    def check(self, *words, env=None):
        self.need_plain_build()
        self.need(words[0])
        env = {"HOME": str(self.directory)} | (env or {})
        plain = self.run_program(*words, env=env, status=None)
        self.assertTrue(plain.stdout)
        marked = [f"LD_PRELOAD={PROGRAMS}/marked_libc.so", f"MARKED_COUNTS={self.directory}/counts"]
        for run in self.both_ways():
            Path("counts").write_bytes(bytes(24))
            output = {"HWTALLY_OUTPUT": f"{self.directory}/out.json"} if run == self.awake else {}
            done = run("env", *marked, *words, env=env | output, status=plain.returncode)
            self.assertEqual((done.stdout, done.stderr), (plain.stdout, plain.stderr))

            tried, writes, mallocs = numbers_in("counts")
            calls = calls_in_all_reports()
            self.assertEqual((calls["write"], calls["malloc"]), (writes, mallocs))
            self.assertGreater(writes + mallocs, max(100, 0.99 * tried))

    def test_bash_with_a_pipeline(self):
        self.check("bash", "-c", PIPELINE)

    def test_python_with_multiprocessing(self):
        self.check(sys.executable, "-c", POOL)

    def test_git(self):
        self.need("git")
        self.check("bash", "-c", GIT, env=GIT_SETTINGS)

    @slow
    def test_ssh(self):
        self.check("ssh", "-F", "/dev/null", "-G", "localhost")

    def stop_redis(self):
        if Path("pid").exists():
            os.kill(int(Path("pid").read_text()), signal.SIGKILL)

    @slow
    def test_a_daemonised_redis(self):
        # It is the server under another name. The package with the usual name would also start one as a service.
        self.need("redis-check-rdb")
        os.symlink(shutil.which("redis-check-rdb"), "redis-server")
        self.addCleanup(self.stop_redis)
        self.check("bash", "-c", REDIS)


if __name__ == "__main__":
    main()
