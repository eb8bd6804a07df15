"""Pages that need no other file, and in which users' text stays text."""

import base64
import hashlib
from collections.abc import Callable
from pathlib import Path

import jinja2

from sandbox.study.showing import columns


def template(path: Path, **filters: Callable[..., str]) -> jinja2.Template:
    """It can use the report's `css`, its `script` and that one's hash."""
    css, script = (Path(__file__).with_name(name).read_text("utf-8") for name in ("report.css", "report.js"))
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(path.parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"percent": columns.percent, "megabytes": columns.megabytes, "digits": columns.digits}
    pages.filters |= filters
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return pages.get_template(path.name, globals={"css": css, "script": script, "script_hash": script_hash})
