"""Keeps a user's name, or a piece of their file, from acting on whatever shows it."""


def printable(text: str) -> str:
    """The text with what a terminal would obey, or could not show, written as an escape."""
    if text.isprintable():
        return text
    return "".join(_escape(character) for character in text)


def _escape(character: str) -> str:
    if "\udc80" <= character <= "\udcff":
        return f"\\x{ord(character) - 0xDC00:02x}"
    return character if character.isprintable() else ascii(character)[1:-1]
