"""The names that the libraries give to the programs that link them."""

import re

from support import BUILD, SOURCE, Case, main


def declared():
    headers = "".join(path.read_text() for path in (SOURCE / "include").glob("*.h"))
    functions = re.findall(r"^HWTALLY_API [^(;]*?(\w+)\(", headers, re.M)
    variables = re.findall(r'^extern __attribute__\(\(visibility\("default"\)\)\) .* (\w+);', headers, re.M)
    return set(functions + variables)


class Exports(Case):
    def test_the_list_is_what_the_headers_declare(self):
        script = (SOURCE / "cmake/exports.map").read_text()
        listed = re.search(r"global:(.*)local:", script, re.S)[1].replace(";", " ").split()
        self.assertEqual(listed, sorted(declared()))

    def test_the_shared_library_exports_those_alone(self):
        symbols = self.run_program("nm", "-D", "--defined-only", BUILD / "libhwtally.so").stdout
        self.assertEqual(set(re.findall(r" [A-Z] (\w+)@@HWTALLY_0", symbols)), declared())
        # The other line is the version's own name.
        self.assertEqual(len(symbols.splitlines()), len(declared()) + 1)
        self.assertIn("[libhwtally.so.0]", self.run_program("readelf", "-d", BUILD / "libhwtally.so").stdout)

    def test_the_static_library_keeps_to_its_prefixes(self):
        archived = re.findall(r" [TDRB] (\w+)", self.run_program("nm", BUILD / "libhwtally.a").stdout)
        self.assertLessEqual(declared(), set(archived))
        self.assertEqual([name for name in archived if not name.startswith(("hwt_", "hwtally_"))], [])


if __name__ == "__main__":
    main()
