#!/usr/bin/env python3
"""Writes the measured figures of the README and the manual from the record in results/.

A page asks for a table with two comments, between which this puts it:

    <!-- Speed from: sweep.json --op pbs --batch 1,4096 -->
    <!-- end -->

The first word names a section of the Markdown that `fhegpu report` writes, and the rest are that
command's arguments, with the files in the record's folder. The word "DropIn" asks instead for the
table that integrations/tfhe-rs/drop-in/table.py writes with those arguments.
"""

import argparse
import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RECORD = ROOT / "results/nvidia-h100-80gb-hbm3"
DROP_IN = ROOT / "integrations/tfhe-rs/drop-in"
PAGES = (ROOT / "README.md", ROOT / "docs/performance.md", DROP_IN / "README.md")
CHART = ROOT / "docs/throughput.svg"
CHART_ARGUMENTS = "sweep.json tfhe-rs-sweep.json --op pbs"

TABLE = re.compile(r"(<!-- (\w+) from: (.*?) -->\n).*?(<!-- end -->)", re.DOTALL)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, cwd=RECORD, check=True, text=True, stdout=subprocess.PIPE).stdout


def report(fhegpu: Path, arguments: str, file_format: str) -> str:
    return output_of(fhegpu.resolve(), "report", "--format", file_format, *shlex.split(arguments))


def with_tables(fhegpu: Path, page: str) -> str:
    def filled(request: re.Match[str]) -> str:
        opening, section, arguments, closing = request.groups()
        if section == "DropIn":
            rows = output_of(DROP_IN / "table.py", RECORD, *shlex.split(arguments))
            return f"{opening}\n{rows}\n{closing}"
        markdown = report(fhegpu, arguments, "markdown")
        table = re.search(rf"^## {section}\b.*\n\n((?:\|.*\n)+)", markdown, re.MULTILINE)
        if not table:
            sys.exit(f"the report of {arguments} has no section {section}")
        return f"{opening}\n{table[1]}\n{closing}"

    return TABLE.sub(filled, page)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fhegpu", type=Path, help="the executable")
    parser.add_argument("--check", action="store_true", help="write nothing, but fail if stale")
    arguments = parser.parse_args()

    wanted = {page: with_tables(arguments.fhegpu, page.read_text()) for page in PAGES}
    wanted[CHART] = report(arguments.fhegpu, CHART_ARGUMENTS, "svg")
    stale = [file for file, text in wanted.items() if file.read_text() != text]
    for file in stale:
        if arguments.check:
            print(f"{file} differs from the record; run scripts/fill_tables.py {arguments.fhegpu}")
        else:
            file.write_text(wanted[file])
    return 1 if stale and arguments.check else 0


if __name__ == "__main__":
    sys.exit(main())
