"""Programs outside the checkout, built every way that the manual offers; and the manual's own code."""

import os
import re
import shutil
from pathlib import Path

from support import BUILD, SOURCE, Case, main

C_PROGRAM, CPP_PROGRAM = SOURCE / "examples/counters.c", SOURCE / "examples/wrapper.cpp"
COMMIT_ALL = "git init -qb main && git add . && git -c user.name=test -c user.email=test@example.org commit -qm test"
RELEASES = ["a49a323"]
MPI_AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]

PROJECT = f"""cmake_minimum_required(VERSION 4.4)
project(user C CXX)
%s
add_executable(c_program {C_PROGRAM})
add_executable(cpp_program {CPP_PROGRAM})
target_link_libraries(c_program hwtally::hwtally)
target_link_libraries(cpp_program hwtally::static)
"""


class Adoption(Case):
    def install(self):
        self.run_program("cmake", "--install", BUILD, "--prefix", "my prefix")
        return self.directory / "my prefix"

    def cmake(self, source, *options, **more):
        self.run_program("cmake", "-S", source, "-B", "build", *options, **more)
        self.run_program("cmake", "--build", "build", "--parallel", 2, **more)

    def assert_counts(self, *programs, **more):
        for program in programs:
            self.assertRegex(self.run_program(program, **more).stdout, r"\b10\d\d page faults")

    def build_with_pkg_config(self, prefix):
        self.need("pkg-config")
        description = next(prefix.rglob("hwtally.pc"))
        settings = {"PKG_CONFIG_PATH": str(description.parent), "LD_LIBRARY_PATH": str(description.parents[1])}
        for command in (f"cc -std=c99 -o c_program {C_PROGRAM} $(pkg-config --cflags --libs hwtally)",
                        f"c++ -std=c++11 -o cpp_program {CPP_PROGRAM} $(pkg-config --cflags --libs hwtally)",
                        f"cc -static -o static_program {C_PROGRAM} $(pkg-config --static --cflags --libs hwtally)"):
            self.run_program("bash", "-c", f"eval \"{command} {' '.join(STRICT)}\"", env=settings)
        self.assert_counts("./c_program", "./cpp_program", "./static_program", env=settings)

    def test_pkg_config(self):
        self.build_with_pkg_config(self.install())

    def test_find_package(self):
        Path("CMakeLists.txt").write_text(PROJECT % "find_package(hwtally 0.1 REQUIRED)")
        self.cmake(".", f"-DCMAKE_PREFIX_PATH={self.install()}")
        self.assert_counts("build/c_program", "build/cpp_program")

    def test_fetch_content(self):
        self.need("git")
        shutil.copytree(SOURCE, "origin", ignore=shutil.ignore_patterns(".git", "build*", BUILD.name))
        self.run_program("sh", "-c", COMMIT_ALL, cwd="origin")
        Path("CMakeLists.txt").write_text(PROJECT % f"""include(FetchContent)
FetchContent_Declare(hwtally GIT_REPOSITORY file://{self.directory}/origin GIT_TAG main)
FetchContent_MakeAvailable(hwtally)""")
        self.cmake(".")
        self.assert_counts("build/c_program", "build/cpp_program")

    def test_the_debian_package(self):
        self.need("dpkg-shlibdeps")
        self.run_program("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.directory)
        package, = Path().glob("*.deb")
        self.assertIn("libjson-c", self.run_program("dpkg-deb", "--field", package, "Depends").stdout)
        self.run_program("dpkg-deb", "--extract", package, "root")
        self.build_with_pkg_config(self.directory / "root")
        self.assertIn("page-faults", self.run_program("root/usr/bin/hwtally", "stat", "true").stderr)
        self.assertIn("simulated", self.run_program("root/usr/bin/hwtally", "stat", "--sim", "true").stderr)
        for name in ("../libexec/hwtally/hwtally-sim", "doc/hwtally/LICENSE-NOTE", "man/man1/hwtally.1", "man/man3/hwtally.3", "bash-completion/completions/hwtally"):
            self.assertTrue(Path("root/usr/share", name).exists(), name)

    def test_sim_from_a_moved_prefix_whose_build_tree_is_gone(self):
        self.cmake(SOURCE, "-DBUILD_TESTING=OFF", "-DCMAKE_INSTALL_PREFIX=first", "-DCMAKE_INSTALL_LIBDIR=lib")
        self.run_program("cmake", "--install", "build")
        shutil.rmtree("build")
        prefix = Path("first").rename(self.directory / "moved prefix")
        self.assertIn("simulated", self.run_program(prefix / "bin/hwtally", "stat", "--sim", "true").stderr)

        build = ["cc", "-O2", f"-I{prefix}/include", SOURCE / "examples/benchmark.c"]
        self.run_program(*build, f"-L{prefix}/lib", "-lhwtally", f"-Wl,-rpath,{prefix}/lib", "-o", "shared")
        self.run_program(*build, prefix / "lib/libhwtally.a", "-ljson-c", "-lyaml", "-lm", "-pthread", "-o", "static")
        options = ["--sim", "--filter=*/64", "--iterations=1"]
        self.assertIn("simulated", self.run_program("./shared", *options).stdout)
        self.assertIn("simulated", self.run_program("./static", *options, env={"PATH": f"{prefix}/bin"}).stdout)
        self.run_program(prefix / "bin/hwtally", "compare", "--bench", *options[:2], "./static", "./static")

    def test_without_valgrinds_files_all_else_builds(self):
        self.run_program("cmake", "-S", SOURCE, "-B", "build", "-DBUILD_TESTING=OFF", "-DHWTALLY_WERROR=ON",
                         env={"PKG_CONFIG_LIBDIR": "/nowhere", "PKG_CONFIG_PATH": ""})
        self.run_program("cmake", "--build", "build", "--parallel", 2)
        self.assertIn("page-faults", self.run_program("build/hwtally", "stat", "true").stderr)
        self.assertIn("install the packages valgrind", self.run_program("build/hwtally", "stat", "--sim", "true", status=125).stderr)

    def test_the_examples_of_each_release_still_build_and_run(self):
        for release in RELEASES:
            if self.run_program("git", "-C", SOURCE, "cat-file", "-e", release, status=None).returncode != 0:
                self.skipTest("this copy of the source has no history")
            self.run_program("sh", "-ec", f"mkdir {release}; git -C '{SOURCE}' archive {release} include examples | tar xC {release}")

            for example in sorted(Path(release, "examples").glob("*.c*")):
                compiler = {"mpi.c": "mpicc", "wrapper.cpp": "c++"}.get(example.name, "cc")
                if not shutil.which(compiler):
                    continue
                for headers in (Path(release, "include"), SOURCE / "include"):
                    with self.subTest(example=example, headers=headers):
                        self.run_program(compiler, "-O2", "-pthread", f"-I{headers}", example, f"-L{BUILD}", "-lhwtally", "-o", "example")
                        done = self.run_program("./example", env={"LD_LIBRARY_PATH": str(BUILD), "HWTALLY_OUTPUT": "-", **MPI_AS_ROOT})
                        self.assertRegex(done.stdout + done.stderr, "page.faults")

    def check_core(self, compiler, *options, **more):
        self.cmake(SOURCE, "-DHWTALLY_CORE_ONLY=ON", "-DHWTALLY_WERROR=ON", f"-DCMAKE_C_COMPILER={compiler}", *options, **more)
        done = self.run_program(compiler, "-static", f"-I{SOURCE}/include", C_PROGRAM, "-Wl,--whole-archive", "build/libhwtally.a",
                                "-Wl,--no-whole-archive", "-o", "program", **more)
        self.assertEqual(done.stderr, "")
        self.assert_counts("./program")

    def test_the_core_needs_libc_alone(self):
        self.check_core("cc")

    def test_the_core_with_musl(self):
        self.need("musl-gcc")
        # Debian's musl comes without the kernel's headers.
        Path("kernel").mkdir()
        for directory in ["/usr/include/linux", "/usr/include/asm-generic", f"/usr/include/{self.run_program('cc', '-print-multiarch').stdout.strip()}/asm"]:
            Path("kernel", Path(directory).name).symlink_to(directory)
        self.check_core("musl-gcc", f"-DCMAKE_C_FLAGS=-isystem {self.directory}/kernel", env={"REALGCC": "gcc"})

    def test_off_linux_it_compiles_and_says_why(self):
        self.cmake(SOURCE, "-DCMAKE_SYSTEM_NAME=Generic", "-DHWTALLY_WERROR=ON")
        self.run_program("cc", "-U__linux__", f"-I{SOURCE}/include", C_PROGRAM, "build/libhwtally.a", "-o", "program")
        self.assertEqual(self.run_program("./program").stdout.count("unavailable: not Linux"), 3)

    def test_for_windows(self):
        target = "x86_64-w64-mingw32"
        compiler = f"{target}-gcc"
        self.need(compiler)
        self.need("clang-22")
        self.cmake(SOURCE, "-DCMAKE_SYSTEM_NAME=Windows", "-DCMAKE_C_COMPILER=clang-22", f"-DCMAKE_C_COMPILER_TARGET={target}", "-DHWTALLY_WERROR=ON")
        for example in ("counters", "session", "regions"):
            self.run_program(compiler, *STRICT, f"-I{SOURCE}/include", SOURCE / f"examples/{example}.c", "build/libhwtally.a", "-pthread", "-o", "program.exe")
            self.assertEqual(Path("program.exe").read_bytes()[:2], b"MZ")

    def test_disabled_markers_need_no_library(self):
        Path("overlay.c").write_text(re.findall(r"```c\n(.*?)```", (SOURCE / "docs/calls.md").read_text(), re.DOTALL)[-1])
        for source in ("overlay.c", *(SOURCE / f"examples/{example}.c" for example in ("session", "regions", "frames"))):
            self.run_program("cc", *STRICT, "-DHWTALLY_DISABLE", f"-I{SOURCE}/include", source, "-pthread", "-o", "program")
            self.assertEqual(self.run_program("./program", env={"HWTALLY_OUTPUT": "-"}).stderr, "")

    def test_benchmarks_compile_as_cpp_too(self):
        self.run_program("c++", *STRICT, "-O2", "-xc++", f"-I{SOURCE}/include", SOURCE / "examples/benchmark.c", f"-L{BUILD}", "-lhwtally", f"-Wl,-rpath,{BUILD}")
        self.assertEqual(len(self.run_program("./a.out", "--list").stdout.split()), 6)

    def test_the_manuals_code_compiles_and_runs(self):
        blocks = [block for page in [SOURCE / "README.md", *(SOURCE / "docs").glob("*.md")]
                  for block in re.findall(r"^```(c|cpp)\n(.*?)^```", page.read_text(), re.M | re.S)]
        manual = re.search(r"^\.SH EXAMPLES\n\.EX\n(.*?)^\.EE", (SOURCE / "docs/man/hwtally.3").read_text(), re.M | re.S)[1]
        blocks.append(("c", manual.replace("\\-", "-").replace("\\e", "\\")))
        self.assertGreater(len(blocks), 5)
        for language, code in blocks:
            Path(f"code.{language}").write_text(code)
            self.run_program("cc" if language == "c" else "c++", *STRICT, "-O2", f"-I{SOURCE}/include", f"code.{language}",
                             f"-L{BUILD}", "-lhwtally", f"-Wl,-rpath,{BUILD}")
            self.run_program("./a.out")

    def test_the_ci_recipe_fails_a_slower_change(self):
        self.need("valgrind")
        recipe = re.search(r"## A CI recipe.*?```sh\n(.*?)```", (SOURCE / "docs/benchmarks.md").read_text(), re.S)[1]
        prefix = self.install()
        Path("project").mkdir()
        Path("project/CMakeLists.txt").write_text("cmake_minimum_required(VERSION 4.4)\nproject(user C)\nfind_package(hwtally REQUIRED)\n"
                                                  "add_executable(timings timings.c)\ntarget_link_libraries(timings hwtally::hwtally)\n")
        code = (SOURCE / "examples/benchmark.c").read_text()
        Path("project/timings.c").write_text(code)
        self.run_program("sh", "-c", COMMIT_ALL, cwd="project")
        Path("project/timings.c").write_text(code.replace("memchr(text, 'x', size)", "memchr(text, 'x', size < 100 ? 200 : size)"))
        self.run_program("sh", "-ec", recipe, cwd="project", status=1, env={
            "BASE": "HEAD", "BENCHMARKS": "timings", "CMAKE_PREFIX_PATH": str(prefix), "PATH": f"{prefix}/bin:{os.environ['PATH']}"})
        self.assertIn("Verdict: slower (1 slower, 5 same)", Path("project/verdict.md").read_text())

    def test_the_manuals_links_lead_somewhere(self):
        for page in [SOURCE / "README.md", *(SOURCE / "docs").glob("*.md"), SOURCE / "benchmarks/README.md"]:
            for target in re.findall(r"\]\(([^)#:]+)[)#]", re.sub(r"(?s)```.*?```", "", page.read_text())):
                self.assertTrue((page.parent / target).exists(), f"{target} in {page.name}")


if __name__ == "__main__":
    main()
