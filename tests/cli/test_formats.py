"""Each format, read back by a parser that the product does not use; and how files are written."""

import csv
import io
import os
import pty
import resource
import shutil
import subprocess
import unicodedata
from html.parser import HTMLParser
from pathlib import Path

import markdown_it
import yaml
from support import (HWTALLY, IS_ROOT, SOURCE, TOOL, Case, made_up_document, made_up_event, made_up_result, main, parse, results_of,
                     table_of, value)

NAMES = ['say "hi", twice', "</script><img src=x onerror=alert(1)>", "=cmd|' /C calc'!A0", "-1+1", "no", "1e3", "a: b #c",
         "two\nlines\r", "\x1b[31mred", "**bold** `code` [link](x) | &amp; @someone", "naïve 日本語 🙂", "a/b\\c", "long " * 60]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.cells, self.scripts, self.inside = [], [], [], None
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.inside = {"td": self.cells, "script": self.scripts}.get(tag)
        if self.inside is not None:
            self.inside.append("")

    def handle_endtag(self, tag):
        self.inside = None

    def handle_data(self, data):
        if self.inside is not None:
            self.inside[-1] += data


def shown(name):
    return "".join(f"\\x{ord(letter):02x}" if ord(letter) < 32 else letter for letter in name)


class Names(Case):
    def write(self, ending):
        steps = [word for name in NAMES for word in ("begin", name, "faults", 200, "end", name)]
        self.run_program(TOOL, *steps, env={"HWTALLY_OUTPUT": f"report.{ending}"})
        return Path(f"report.{ending}").read_bytes().decode()

    def test_json(self):
        self.assertEqual([result["name"] for result in parse(self.write("JSON"))["results"]], NAMES)
        self.run_program(TOOL, "begin", b"a\xff", "end", b"a\xff", env={"HWTALLY_OUTPUT": "bytes.json"})
        self.assertEqual(list(results_of(parse(Path("bytes.json").read_bytes()))), ["a\\xff"])

    def test_yaml_is_the_same_document(self):
        self.write("json")
        self.hwtally("report", "report.json", "-o", "report.yml")
        document = parse(self.hwtally("report", "report.json", "--format=json").stdout)
        self.assertEqual(yaml.safe_load(Path("report.yml").read_text()), document)
        self.assertEqual(parse(self.hwtally("report", "report.yml", "--format=json").stdout), document)

    def test_csv(self):
        rows = [row for row in csv.DictReader(io.StringIO(self.write("csv"), newline="")) if row["event"] == "page-faults"]
        self.assertEqual([row["name"] for row in rows], ["'" + name if name[0] in "=-" else name for name in NAMES])
        self.assertTrue(all(int(row["value"]) >= 200 and row["status"] == "counted" and None not in row for row in rows))
        self.assertEqual(rows[-2]["path"], "a\\/b\\\\c")

    def test_markdown(self):
        page = Page(markdown_it.MarkdownIt().enable("table").render(self.write("md")))
        self.assertLessEqual(set(page.tags), {"table", "thead", "tbody", "tr", "th", "td", "p"})
        self.assertLessEqual({shown(name).strip() for name in NAMES}, {cell.replace("\u2060", "") for cell in page.cells})

    def test_html(self):
        text = self.write("html")
        page = Page(text)
        self.assertEqual((page.tags.count("script"), page.tags.count("img")), (2, 0))
        self.assertLessEqual({shown(name) for name in NAMES}, set(page.cells))
        self.assertEqual([result["name"] for result in parse(page.scripts[0])["results"]], NAMES)
        self.assertNotIn("http", text)

    def test_the_table_fits_and_lines_up(self):
        lines = self.write("txt").splitlines()
        widths = [sum(1 + (unicodedata.east_asian_width(letter) == "W") for letter in line) for line in lines]
        self.assertLessEqual(max(widths), 100)
        self.assertEqual(len(set(widths[:len(NAMES)])), 1)
        self.assertNotIn("\x1b", "".join(lines))


class Numbers(Case):
    def test_large_and_small_numbers_survive(self):
        numbers = [2**63 + 1, 0.00001, 1.5e25]
        self.save("in.json", made_up_document([made_up_result(["r"], 10, [made_up_event(f"e{i}", n) for i, n in enumerate(numbers)])]))
        for load, format_name in ((parse, "json"), (yaml.safe_load, "yaml")):
            result = load(self.hwtally("report", "in.json", "--format", format_name).stdout)["results"][0]
            self.assertEqual([event["value"] for event in result["events"]], numbers)

    def test_every_ratio(self):
        for numerator, denominator, unit in table_of("ratios.tsv") + [["stalled-cycles-backend", "cycles", "%"], ["cycles", "task-clock", "GHz"]]:
            events = [made_up_event(numerator, 30, status="estimated"), made_up_event(denominator, 120)]
            self.save("in.json", made_up_document([made_up_result(["r"], 2e9, events)]))
            result = parse(self.hwtally("report", "in.json", "--format=json").stdout)["results"][0]
            metric = result["metrics"][-1]
            self.assertEqual((metric["value"], metric["unit"], metric["status"]), (25 if unit == "%" else 0.25, unit, "estimated"))
            self.assertEqual(result["events"][0]["per_second"], 15)

    def test_the_hosts_locale_is_ignored(self):
        self.need("localedef")
        if self.run_program("localedef", "-i", "de_DE", "-f", "UTF-8", "./comma", status=None).returncode:
            self.skipTest("there are no locale sources")
        self.run_program(TOOL, "locale", "comma", "begin", "a", "faults", 333, "end", "a",
                         env={"LOCPATH": str(self.directory), "HWTALLY_OUTPUT": "out.json"})
        self.assertGreater(value(parse(Path("out.json").read_text())["results"][0], "page-faults"), 332)


class Destinations(Case):
    def on_terminal(self, **variables):
        ours, theirs = pty.openpty()
        subprocess.run([HWTALLY, "stat", "-efaults", "true"], stderr=theirs, check=True, env=variables | {"PATH": os.defpath})
        os.close(theirs)
        with open(ours, "rb", buffering=0) as terminal:
            return terminal.read(4096)

    def test_colour_only_on_a_terminal(self):
        self.assertIn(b"\x1b[", self.on_terminal())
        self.assertNotIn(b"\x1b[", self.on_terminal(NO_COLOR="1"))

    def test_a_failed_write_leaves_the_old_file_and_shows_the_results(self):
        Path("out.json").write_text("old")
        done = self.hwtally("stat", "-o", "out.json", "true", status=125,
                            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
        self.assertRegex(done.stderr, r"(?s)cannot write out.json: File too large.*page-faults")
        self.assertEqual((os.listdir(), Path("out.json").read_text()), (["out.json"], "old"))
        self.assertIn("No space left", self.hwtally("stat", "-o", "/dev/full", "true", status=125).stderr)

    def test_a_file_whose_group_cannot_be_kept_is_no_more_open_than_before(self):
        if not IS_ROOT or self.run_program("unshare", "-Ur", "true", status=None).returncode != 0:
            self.skipTest("this needs root, and user namespaces")
        for old_mode, new_mode in ((0o600, 0o600), (0o660, 0o600), (0o664, 0o644)):
            Path("private.json").write_text("old")
            Path("private.json").chmod(old_mode)
            os.chown("private.json", 0, 4321)
            self.run_program("unshare", "-Ur", HWTALLY, "report", SOURCE / "tests/data/version-1.json", "-o", "private.json",
                             env={"ASAN_OPTIONS": "detect_leaks=0"})
            self.assertTrue(parse(Path("private.json").read_text()))
            self.assertEqual(Path("private.json").stat().st_mode & 0o777, new_mode)

    def test_a_member_of_the_files_group_keeps_that_group(self):
        if not IS_ROOT:
            self.skipTest("this needs root")
        Path("shared.json").write_text("old")
        Path("shared.json").chmod(0o660)
        os.chown("shared.json", 0, 4321)
        self.run_program(shutil.copy(HWTALLY, "."), "report", shutil.copy(SOURCE / "tests/data/version-1.json", "."), "-o", "shared.json",
                         user=65534, group=65534, extra_groups=[4321], env={"ASAN_OPTIONS": "detect_leaks=0"})
        status = Path("shared.json").stat()
        self.assertEqual((status.st_uid, status.st_gid, status.st_mode & 0o777), (65534, 4321, 0o660))

    def test_links_modes_and_devices_are_kept(self):
        Path("real.json").write_text("old")
        Path("real.json").chmod(0o600)
        os.symlink("real.json", "link.json")
        self.hwtally("stat", "-o", "link.json", "true")
        self.assertTrue(Path("link.json").is_symlink() and parse(Path("real.json").read_text()))
        self.assertEqual(Path("real.json").stat().st_mode & 0o777, 0o600)
        self.run_program("sh", "-c", f"(echo first; {HWTALLY} stat -o /dev/stdout true) >>log")
        self.assertRegex(Path("log").read_text(), r"(?s)^first\n.*page-faults")

    def test_a_closed_pipe_does_not_kill_the_host(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.assertEqual(subprocess.run([TOOL, "session", "start", "session", "end"], stderr=writer, check=False).returncode, 0)
        os.close(writer)


if __name__ == "__main__":
    main()
