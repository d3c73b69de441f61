"""Running commands in this process, and finding them in a page of the docs."""

import re
import shlex

from typer.testing import CliRunner

from interest_tasks.cli import app


def command(*words):
    """What a command printed. A UserError is raised as it is."""
    result = CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)
    assert result.exit_code == 0, (words, result.output)
    return result.output


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def shown_on(page):
    """The arguments of each command in the page's `sh` blocks."""
    lines = (line for block in blocks(page, "sh") for line in block.replace("\\\n", " ").splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("interest-tasks ")]
