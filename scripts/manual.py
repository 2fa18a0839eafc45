"""Run the examples on a page of the manual, from top to bottom, as a reader would in the repository's top folder.

| On the page | What happens |
| --- | --- |
| a `sh` block | lines that begin with `accentadapt`, `cd`, `mkdir` or `cp -r` are run, and others are passed over |
| a `toml` block that begins `# NAME.toml` | it is saved under that name, or must equal the file that is there |
| a `toml` block that begins `# add to NAME.toml` | it is added to that file |
| any other `toml` block | its tables replace those of the demo's study of cues, which is then predicted |
| a `python` block | it is run, with the names that earlier blocks made |
| a `text` block | each line must be in what the last command printed. A … stands for words that are left out |
| `<!-- rows of FILE -->` above a table | each row of the table must be in that file |
| `<!-- needs SOMETHING -->` above a block | the block is checked for form, and not run |
| `<!-- slow -->` above a block | the same, except in a thorough run |
"""

import os
import re
import shlex
import shutil
import tomllib
from contextlib import chdir
from pathlib import Path

import pandas as pd
from typer.testing import CliRunner

import accentadapt as aa
from accentadapt.cli import app
from accentadapt.examples import EXAMPLES, copy_examples

DOCS = Path(__file__).resolve().parents[1] / "docs"
EXAMPLE = re.compile(
    r"(?:<!-- (?P<mark>needs|slow)\b[^\n]*-->\n)?```(?P<language>sh|toml|python|text)\n(?P<code>.*?)```"
    r"|<!-- rows of (?P<file>\S+) -->\n(?P<table>(?:\|[^\n]*\n)+)",
    re.DOTALL,
)


class Reader:
    """Follows one page. If not `thorough`, it skips the slow steps, and copies the demo without predicting it."""

    def __init__(self, thorough):
        self.thorough = thorough
        self.names = {"__name__": "__main__"}
        self.printed = ""

    def follow(self, page, folder):
        for name in ("speech", "tutorials"):
            shutil.copytree(DOCS / name, folder / "docs" / name)
        with chdir(folder):
            for example in EXAMPLE.finditer(page.read_text("utf-8")):
                if example["table"]:
                    check_rows(example["table"], example["file"])
                    continue
                skipped = example["mark"] == "needs" or (example["mark"] == "slow" and not self.thorough)
                getattr(self, example["language"])(example["code"], skipped)

    def sh(self, code, skipped):
        for line in code.splitlines():
            match shlex.split(line):
                case ["accentadapt", "demo", "--out", folder] if not self.thorough:
                    copy_examples(Path(folder))
                case ["accentadapt", *arguments]:
                    done = CliRunner().invoke(app, arguments + ["--help"] * skipped, catch_exceptions=False)
                    assert done.exit_code == 0, done.output
                    self.printed = None if skipped else done.output
                case ["cd", folder]:
                    os.chdir(folder)
                case ["mkdir", folder]:
                    Path(folder).mkdir()
                case ["cp", "-r", source, target]:
                    shutil.copytree(source, target)

    def toml(self, code, skipped):
        named = re.match(r"# (add to )?(\S+\.toml)\n", code)
        if not named:
            study = aa.Study.from_file(EXAMPLES / "cues" / "study.toml").replace(**tomllib.loads(code))
            assert study.spec if skipped else len(study.predict(resamples=100).summary)
            return
        file = Path(named[2])
        if named[1]:
            code = file.read_text("utf-8") + code
        elif file.exists():
            assert file.read_text("utf-8") == code, f"{file} is not what the page shows"
        file.write_text(code, encoding="utf-8")

    def python(self, code, skipped):
        compiled = compile(code, "<example>", "exec")
        if not skipped:
            exec(compiled, self.names)

    def text(self, code, skipped):
        if skipped or self.printed is None:
            return
        for quoted in re.split(r"[\n…]", code):
            assert quoted.strip() in self.printed, f"The page quotes:\n{quoted}\nThe command printed:\n{self.printed}"


def check_rows(table, file):
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines())
    real = pd.read_csv(file, dtype=str, keep_default_na=False)[header].to_numpy().tolist()
    for row in rows:
        assert row in real, f"{file} has no row {row}"
