"""What the tests of --sim share. Their programs are compiled as they run, since each needs flags of its own."""

import json
import subprocess

from support import BUILD, SANITIZED, SOURCE, Case, parse, results_of, value

PROGRAMS = SOURCE / "tests/simulated"
SIM_TOOL = BUILD / "hwtally-sim"


class SimulatedCase(Case):
    def setUp(self):
        super().setUp()
        if not SIM_TOOL.exists():
            self.skipTest("hwtally-sim was not built")

    def compile(self, source, *flags, name=None, compiler="cc"):
        self.need(compiler)
        name = name or source.split(".")[0]
        standard = "-std=c++23" if source.endswith(".cpp") else "-std=c23"
        self.run_program(compiler, standard, "-O2", "-D_GNU_SOURCE", "-pthread", PROGRAMS / source, *flags, "-o", name)
        return f"./{name}"

    def need_plain_build(self):
        if SANITIZED:
            self.skipTest("Valgrind cannot run a sanitized program")

    def compile_with_library(self, source, *flags, **more):
        self.need_plain_build()
        return self.compile(source, *flags, f"-I{SOURCE}/include", f"-L{BUILD}", "-lhwtally", f"-Wl,-rpath,{BUILD}", **more)

    def instructions(self, *command, **more):
        return value(self.stat("--sim", "-e", "instructions", *command, **more), "instructions")

    def benchmarks(self, program, *options, **more):
        return results_of(parse(self.run_program(program, "--sim", "-e", "instructions", "--format=json", *options, **more).stdout))

    def comparison(self, *words, **more):
        """The first row of what `compare` or `diff` says."""
        return json.loads(self.hwtally(*words, "--format=json", stdin=subprocess.DEVNULL, **more).stdout)["comparisons"][0]
