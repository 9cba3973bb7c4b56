"""The manual names all that the program has, and its links lead somewhere."""

import json
import re

from project import ROOT


def test_every_option_and_setting_is_described(project):
    manual = (ROOT / "docs/commands.md").read_text()
    options = set(
        re.findall(r"--[a-z][a-z-]+", project.cudac("build", "--help").stdout + project.cudac("run", "--help").stdout)
    )
    assert {option for option in options if f"`{option}" not in manual} == {"--help"}
    described = set(re.findall(r"^\| `([\w.]+)` \|", (ROOT / "docs/settings.md").read_text(), re.MULTILINE))
    assert described == set(json.loads(project.cudac("config", "--json").stdout))


def test_links():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
