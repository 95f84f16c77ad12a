"""What a command reports in one line, with no traceback."""


class Failure(Exception):
    """The job could not be done. The message says why, and holds no credential."""


def plain(text: str) -> str:
    """One line with no control characters, whoever wrote the text."""
    return text if text.isprintable() else "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)
