"""`passdown --help` is laid out without Click, and has to agree with it."""

import subprocess
import sys

import click
from click.testing import CliRunner

from passdown.cli import COMMANDS, overview
from passdown.cli.group import cli


def test_the_overview_needs_no_click_and_is_what_click_prints():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "passdown", "--help"], capture_output=True, text=True, check=True
    )
    assert "click" not in done.stderr
    assert done.stdout == CliRunner().invoke(cli, ["--help"]).output


def test_the_overview_names_every_option_and_command():
    options = [name for option in cli.get_params(click.Context(cli, **cli.context_settings)) for name in option.opts]
    assert set(overview().replace(",", " ").split()) >= {*options, *COMMANDS}
