"""argparse with this program's habits: errors are `InputError`s, and a value may start with a minus sign."""

import argparse
from collections.abc import Sequence
from itertools import pairwise, takewhile
from textwrap import shorten
from typing import Any, NoReturn

from hjsym.cli.output import write
from hjsym.errors import InputError, unknown


class CommandParser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str | None, example: str) -> None:
        self.options: set[str] = set()
        layout, epilog = argparse.RawDescriptionHelpFormatter, f"example:\n  {example}"
        super().__init__(prog, description=description, epilog=epilog, formatter_class=layout, allow_abbrev=False)
        self.register("type", None, _unshielded)

    def add_argument(self, *names: str, **settings: Any) -> argparse.Action:
        """A repeated list, as in --real a --real b, is joined; argparse would drop all but the last."""
        if names[-1].startswith("--"):
            self.options.add(names[-1])
            if settings.get("nargs") == "+":
                settings.setdefault("action", "extend")
        return super().add_argument(*names, **settings)

    def read(self, words: Sequence[str]) -> argparse.Namespace:
        for word, following in pairwise([*takewhile("--".__ne__, words), "--"]):
            name = word.partition("=")[0]
            if name.startswith("--") and name[2:3].isalpha() and name not in self.options:
                raise unknown("option", name, self.options)
            if f"-{word}" in self.options and not following.startswith("--"):
                raise InputError(f"{word} is no option of {self.prog}; write -{word}")
        return self.parse_args(list(map(_shielded, words)))

    def _print_message(self, message: str, file: Any = None) -> None:
        """argparse's own ignores a failure to write the help or the version."""
        write(file, message.removesuffix("\n"))

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{shorten(message, 200, placeholder=' …')}; see {self.prog} --help")


def _shielded(word: str) -> str:
    """A leading space keeps argparse from taking -1/2 or -E<x.X> for an option."""
    return f" {word}" if word.startswith("-") and not word.startswith("--") and word != "-h" else word


def _unshielded(word: str) -> str:
    return word[1:] if word.startswith(" -") else word
