"""`hwtally compare` of commands. No verdict here depends on how long something really took."""

import json
import os
import signal
import subprocess
from pathlib import Path

from support import HWTALLY, SANITIZED, TOOL, Case, main, on_terminal, parse, text_so_far, with_default_interrupt

BY_FAULTS = ["--judge", "page-faults", "-e", "page-faults", "--format=json"]


class Compare(Case):
    def compare(self, old, new, *words, **more):
        return json.loads(self.hwtally("compare", *BY_FAULTS, *words, old, new, **more).stdout)

    def test_verdicts_and_exit_statuses(self):
        small, large = f"{TOOL} faults 5000", f"'{TOOL}' faults \"6000\""
        self.assertEqual(self.compare(small, large, status=1)["verdict"], "slower")
        self.assertEqual(self.compare(large, small)["verdict"], "faster")
        self.assertEqual(self.compare(small, small)["verdict"], "same")
        self.assertEqual(self.compare(small, large, "--threshold", "30%")["verdict"], "same")
        self.assertEqual(self.compare(small, large, "--runs", 3, status=3)["verdict"], "inconclusive")

    def test_runs_alternate_after_their_preparation_and_warm_up(self):
        self.compare("echo a >>log", "echo b >>log", "--shell", "-r4", "-w2", "--prepare", "printf p >>log", status=3)
        order = Path("log").read_text().replace("\n", "")
        self.assertRegex(order, "^(papb){2}(papbpbpa|pbpapapb){2}$")

    def test_words_stay_text_and_failures_are_errors(self):
        self.compare("touch $HOME* 'a b;c'", "true", "-r1", status=3)
        self.assertEqual(sorted(os.listdir()), ["$HOME*", "a b;c"])
        for new, message in (("false", "false failed with exit status 1"), ("true | true", "needs a shell"), ("'true", "quote is left open"),
                             ("no-such-program", "not found"), (f"{TOOL} raise 9", "killed by signal 9"), (" ", "empty")):
            done = self.hwtally("compare", "true", new, status=2)
            self.assertTrue(message in done.stderr and not done.stdout, done.stderr)

    def test_a_cost_on_some_runs_is_slower_and_called_a_tail(self):
        """Every fifth run has several times the faults, even beside the thousands that a sanitizer adds."""
        Path("sometimes").write_text(f'read -r n <count; echo $((n + 1)) >count; exec {TOOL} faults $((n % 5 == 4 ? $1 : 200))')
        Path("count").write_text("0")
        row = self.compare("sh sometimes 200", f"sh sometimes {20000 if SANITIZED else 4000}", "--time", 60, status=1)["comparisons"][0]
        change = row["changes"][1]
        self.assertTrue(row["only_tail"] and "only the tail moved" in row["note"], row)
        self.assertLess(change["typical"]["effect_percent"], 3)
        self.assertEqual(change["effect_percent"], change["mean"]["effect_percent"])
        self.assertAlmostEqual(change["mean"]["new"], sum(change["new_samples"]) / len(change["new_samples"]))

    def test_same_says_how_rare_a_tail_it_could_have_missed(self):
        command = f"{TOOL} faults 2000"
        row = self.compare(command, command, "-r10")["comparisons"][0]
        self.assertAlmostEqual((1 - row["unseen_tail_percent"] / 100) ** 10, 0.01)
        self.assertIn("under 37% of them", row["note"])

        row = self.compare(command, command, "--time=300")["comparisons"][0]
        self.assertTrue(len(row["changes"][1]["new_samples"]) >= 90 and "note" not in row, row.get("note"))

    def test_too_few_runs_have_no_interval(self):
        for runs, has_interval in ((2, False), (5, False), (6, True)):
            change = self.compare("true", "true", f"-r{runs}", status=None)["comparisons"][0]["changes"][1]
            result = self.stat(f"-r{runs}", "true")
            self.assertEqual(["interval_percent" in change, "interval" in result, "interval" in result["events"][0]], [has_interval] * 3)


class Streams(Case):
    def seen(self, script, *words, **more):
        """What the script, which gets six runs, wrote to its descriptor 3."""
        Path("log").write_text("")
        self.hwtally("compare", "--shell", "-r2", *words, *[f"exec 3>>log; {script}"] * 2, status=3, **more)
        return Path("log").read_text().splitlines()

    def test_output_goes_to_a_pipe_that_is_drained(self):
        script = "head -c 3000000 /dev/zero; head -c 300000 /dev/zero >&2; test -p /dev/stdout && echo pipe >&3 || echo other >&3"
        self.assertEqual(self.seen(script), ["pipe"] * 6)
        self.assertEqual(self.seen(script, "--stdout", "null"), ["other"] * 6)

    def test_every_run_reads_the_whole_input(self):
        Path("input").write_text("first\nsecond\n")
        self.assertEqual(self.seen("wc -l >&3", "--input=input"), ["2"] * 6)
        with open("input", "rb", buffering=0) as stdin:
            stdin.seek(len("first\n"))
            self.assertEqual(self.seen("cat >&3", "-p", "cat", stdin=stdin), ["second"] * 6)
            self.assertEqual(stdin.read(), b"second\n")

    def test_input_that_cannot_be_replayed_is_not_dropped_in_silence(self):
        self.assertIn("did not get our stdin", self.run_program("sh", "-c", f"echo x | {HWTALLY} compare -w50 -r2 cat cat", status=3).stderr)
        os.mkfifo("fifo")
        self.assertIn("only once", self.hwtally("compare", "--input=fifo", "cat", "cat", status=2).stderr)
        self.assertIn("cannot read --input none", self.hwtally("compare", "--input=none", "cat", "cat", status=2).stderr)

    def test_progress_is_shown_on_a_terminal(self):
        self.assertRegex(on_terminal(HWTALLY, "compare", "-r2", "-n", "a", "-n", "b\033[31m", "true", "true"), r"^\r\[ +\] +0% b\x1b\[K")


class LikeHyperfine(Case):
    def rows(self, *words, **more):
        return json.loads(self.hwtally("compare", *BY_FAULTS, *words, **more).stdout)["comparisons"]

    def test_each_command_is_compared_with_the_first(self):
        rows = self.rows("-L", "n", "2000, 4000,2000,500", "-n", "{n} faults", f"{TOOL} faults {{n}}", "-r12", status=1)
        self.assertEqual([(row["name"], row["verdict"]) for row in rows],
                         [("4000 faults", "slower"), ("2000 faults", "same"), ("500 faults", "faster")])

    def test_parameters_combine_and_stay_as_they_were_typed(self):
        rows = self.rows("-r1", "-L", "a", r"-m,x\,y", "-L", "b", "{a},", "--shell", "echo '{a}{c}' >>log", "-p", "echo '{b}' >>log", status=3)
        self.assertEqual([row["name"] for row in rows],
                         ["echo 'x,y{c}' >>log (b = {a})", "echo '-m{c}' >>log (b = )", "echo 'x,y{c}' >>log (b = )"])
        self.assertEqual(set(Path("log").read_text().splitlines()), {"{a}", "", "-m{c}", "x,y{c}"})

    def test_set_up_preparation_and_clean_up(self):
        self.rows("-r2", "-w0", "--shell", "-L", "x", "a,b", "printf {x} >>log", "--setup", "printf S{x} >>log", "--cleanup", "printf C >>log",
                  "-p", "printf 1 >>log", "-p", "printf 2 >>log", status=3)
        self.assertRegex(Path("log").read_text(), "^SaSb(1a2b2b1a|2b1a1a2b)C$")

        self.hwtally("compare", "true", "false", "-c", "touch cleaned", status=2)
        self.assertTrue(Path("cleaned").exists())
        self.assertIn("no luck", self.hwtally("compare", "true", "true", "-s", "echo no luck >&2; false", status=2).stderr)
        self.assertIn("differ only in --setup", self.hwtally("compare", "-L", "cc", "a,b", "-s", "echo {cc}", "true", status=2).stderr)

    def test_a_failure_is_quoted_and_costs_only_its_row(self):
        failing = "sh -c 'echo one >&2; echo it broke >&2; exit 4'"
        command = f"{TOOL} faults 2000"
        Path("verdict.md").write_text("stale")
        self.assertIn("status 4: it broke", self.hwtally("compare", "true", failing, "-o", "verdict.md", status=2).stderr)
        self.assertRegex(Path("verdict.md").read_text(), "(?s)^### Verdict: cannot compare.*it broke")

        self.assertEqual([row["verdict"] for row in self.rows("-r10", command, failing, command, status=2)], ["cannot-compare", "same"])
        self.assertIn("status 4", self.rows("-i", "-r2", "true", failing, status=3)[0]["note"])

    def test_an_option_that_we_lack_is_refused_by_name(self):
        for words in (["-m", "3"], ["--min-runs=3"], ["-M", "9"], ["--max-runs", "9"], ["-P", "n", "1", "2"], ["-D1"], ["-C", "true"],
                      ["-S", "bash"], ["--shell", "bash"], ["--output", "null"], ["--output=pipe"], ["--style", "basic"], ["--sort", "command"],
                      ["-u", "second"], ["--reference", "true"], ["--export-json", "x"], ["--export-markdown=x"]):
            name = words[0].split("=")[0] if words[0][1] == "-" else words[0][:2]
            self.assertIn(f"hyperfine's {name}", self.hwtally("compare", *words, "touch ran", "true", status=2).stderr)
        self.assertEqual(os.listdir(), [])
        self.hwtally("compare", "-N", "-r1", "--shell=bash", "[[ 1 ]]", "true", status=3)

    def test_no_repeated_option_is_dropped_in_silence(self):
        for words in (["compare", "-r1", "-r2", "true", "true"], ["compare", "-oa", "--output=b", "true", "true"],
                      ["diff", "--threshold=1", "--threshold=2", "a", "b"], ["stat", "-C0", "-C1", "true"], ["stat", "-r1", "-r2", "true"]):
            self.assertIn("is given twice", self.hwtally(*words, status=(2, 125)).stderr)
        self.assertIn("given 2 times", self.hwtally("compare", "-pa", "-pb", "true", "true", "true", status=2).stderr)
        self.hwtally("compare", "-r1", "-r1", "true", "true", status=3)


class Interruption(Case):
    def interrupt(self, ready, words, send, before=with_default_interrupt):
        with open("out", "w") as out, subprocess.Popen(words, stdout=out, stderr=out, start_new_session=True, preexec_fn=before) as process:
            self.wait_until(lambda: process.poll() is not None or ready())
            send(process.pid, signal.SIGINT)
        return process.returncode, text_so_far("out")

    def test_ctrl_c_ends_a_shells_loop_after_the_report(self):
        for command in ("stat -- sh -c 'echo >>ran; exec sleep 300'", "compare -r99999 --shell 'echo >>ran' true"):
            Path("ran").write_text("")
            loop = f"for i in 1 2; do {HWTALLY} {command}; touch went-on; done"
            status, output = self.interrupt(lambda command=command: len(text_so_far("ran")) > (20 if "compare" in command else 0),
                                            ["bash", "-c", loop], os.killpg)
            self.assertTrue(status == -signal.SIGINT and "task-clock" in output and not Path("went-on").exists(), output)

    def test_a_background_job_still_ends_when_it_is_told_to(self):
        """A script starts those with SIGINT ignored, which the command that sets the time inherits."""
        words = [HWTALLY, "stat", "--format=json", "-p", str(os.getpid()), "--", "sh", "-c", "touch ran; exec sleep 300"]
        status, output = self.interrupt(Path("ran").exists, words, os.kill, before=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN))
        self.assertEqual((status, len(parse(output)["results"])), (-signal.SIGINT, 1))

    def test_a_command_that_deals_with_ctrl_c_keeps_its_status(self):
        words = [HWTALLY, "stat", "sh", "-c", "trap 'exit 7' INT; touch ran; while :; do sleep 0.01; done"]
        self.assertEqual(self.interrupt(Path("ran").exists, words, os.killpg)[0], 7)


if __name__ == "__main__":
    main()
