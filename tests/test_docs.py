"""Run the manual: every ```python block, and every `halfmax …` line of a ```sh block, in the order written."""

import re
import shlex
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)[^\n]*\n(.*?)^```", re.MULTILINE | re.DOTALL)


def steps(text):
    """(language, source) pairs. Python is padded so that a traceback gives the page's own line numbers."""
    for block in BLOCK.finditer(text):
        language, body = block.groups()
        if language == "python":
            yield language, "\n" * text.count("\n", 0, block.start(2)) + body
        elif language == "sh":
            lines = body.replace("\\\n", " ").splitlines()
            yield from ((language, line) for line in lines if line.startswith("halfmax "))


def run_command(line):
    """The exit code and output. Only pipes and redirections pay for a shell and a new process."""
    if {"|", ">", ">>", "<", "&&", "||"} & set(shlex.split(line, comments=True)):
        script = f'PATH={shlex.quote(sysconfig.get_path("scripts"))}:"$PATH"; {line}'
        done = subprocess.run(["bash", "-o", "pipefail", "-c", script], capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    from typer.testing import CliRunner

    from halfmax.cli import app

    result = CliRunner().invoke(app, shlex.split(line, comments=True)[1:], catch_exceptions=False)
    return result.exit_code, result.output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_runs(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    namespace = {"__name__": "__main__"}
    for language, source in steps(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(source, str(page), "exec"), namespace)
        else:
            # A command that is meant to fail says so in a comment: "# exits 1".
            stated = re.search(r"#.*\bexits? (\d+)", source)
            code, output = run_command(source)
            assert code == (int(stated[1]) if stated else 0), f"{source}\n{output}"


def test_only_runnable_blocks_are_picked():
    page = "```console\nhalfmax slow\n```\n```sh\npip install .\nhalfmax fit \\\na.csv\n```\n```python\nx = 1\n```\n"
    assert list(steps(page)) == [("sh", "halfmax fit  a.csv"), ("python", "\n" * 9 + "x = 1\n")]
