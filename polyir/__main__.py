"""Runs the command line, for `python -m polyir`."""

from polyir.cli.main import run

run()
