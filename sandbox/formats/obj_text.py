"""The text that OBJ and MTL files share: comments, continued lines and names."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from sandbox.errors import InputError
from sandbox.limits import LIMITS, LimitError

BLOCK_SIZE = 1 << 19  # characters; small enough for a block's temporary arrays to stay in the cache
JOINT = "\v"  # stands for a continued line's end: white space that still counts when lines are numbered

_COMMENT = re.compile(r"#.*")
_CONTINUATION = re.compile(r"\\[ \t]*\n")
_NAMING = re.compile(r"\s*(?:[og]|usemtl|newmtl|mtllib|map_\w+|bump|norm|refl)\s", re.IGNORECASE)
_COMMENT_AFTER_NAME = re.compile(r"\s#(?!\d).*")


def blocks(path: Path) -> Iterator[tuple[int, str]]:
    """Runs of whole statements without comments, each ending in a newline, and their first line's number."""
    line = 1
    try:
        with path.open(encoding="utf-8-sig", errors="backslashreplace") as file:
            while text := file.read(BLOCK_SIZE):
                text, too_long = _completed(text, file)
                if "\0" in text:
                    line += text.count("\n", 0, text.index("\0"))
                    raise InputError(f"{path}, line {line}: not UTF-8 text (the file is binary or UTF-16)")
                if too_long:
                    line += text.count("\n", 0, BLOCK_SIZE)
                    most = LIMITS["characters in a line"]
                    raise LimitError(f"{path}, line {line}: longer than the limit of {most:,} characters")
                yield line, _clean(text)
                line += text.count("\n")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error


def _completed(text: str, file: TextIO) -> tuple[str, bool]:
    """With the rest of its last statement, and whether that is too long to be read to its end."""
    start = text.rfind("\n") + 1
    room = LIMITS["characters in a line"] + 1 - (len(text) - start)
    pieces = [text + file.readline(room)]
    room -= len(pieces[0]) - len(text)
    while room and pieces[-1].rstrip().endswith("\\"):
        pieces.append(file.readline(room))
        room -= len(pieces[-1])
    return "".join(pieces), not room


def _clean(text: str) -> str:
    if not text.isascii():  # left by joining files, and by pasting from web pages
        text = text.replace("\ufeff", "").replace("\xa0", " ")
    if "#" in text:
        text = _COMMENT.sub(_without_comment, text)
    if "\\" in text:
        text = _CONTINUATION.sub(JOINT, text)
    return text if text.endswith("\n") else text + "\n"


def _without_comment(match: re.Match[str]) -> str:
    """Names may hold a #, as in 3ds Max's "Material #25"."""
    text, start = match.string, match.start()
    if not _NAMING.match(text, text.rfind("\n", 0, start) + 1, start):
        return ""
    return _COMMENT_AFTER_NAME.sub("", text[start - 1 : match.end()])[1:]


def split_statement(statement: str) -> tuple[str, str]:
    """The keyword in lower case, and the rest."""
    keyword, rest, *_ = *statement.replace(JOINT, " ").split(None, 1), "", ""
    return keyword.lower(), rest.strip()


def plain_name(text: str) -> str:
    return " ".join(text.split())


def quoted(text: str) -> str:
    """For messages: a broken file's words can be of any length."""
    return repr(text if len(text) <= 60 else text[:60] + "...")
