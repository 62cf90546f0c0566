"""Keeps a user's name, or a piece of their file, from acting on whatever shows it."""

import re

from typestore.types.spelling import number_of, spell_name

_LOOKS_SPELLED = re.compile(r'%(?:[0-9]+\Z|")')


def report_name(name: str) -> str:
    """A struct's name in a report. A numbered struct is `%7`, and one named `%7` is `%"%7"`."""
    is_plain = number_of(name) is None and not _LOOKS_SPELLED.match(name)
    return name if is_plain else spell_name(name)


def display_name(name: str) -> str:
    """As `report_name`, and safe for a terminal."""
    return printable(report_name(name)) or '""'


def printable(text: str) -> str:
    """The text with what a terminal would obey, or could not show, written as an escape."""
    if text.isprintable():
        return text
    return "".join(_escape(character) for character in text)


def _escape(character: str) -> str:
    if "\udc80" <= character <= "\udcff":
        return f"\\x{ord(character) - 0xDC00:02x}"
    return character if character.isprintable() else ascii(character)[1:-1]
