"""Writes the types that follow from the library's tables. Run it after changing an option or a family."""

import inspect
import textwrap
from pathlib import Path

from calibrant import _core, _tabled

#: By the kind of an option's value.
TYPES = {
    "Switch": "bool",
    "Text": "Any",
    "Texts": "Any",
    "Whole": "int",
    "Number": "float",
    "Numbers": "ArrayLike",
    "Scale": "float | str | ArrayLike",
    "Lenses": "str | Sequence[str] | Callable[[Any, Any], Any]",
}
#: The keywords that take data, and so are not in the table as such. Each goes to the commands that take the option
#: of its name, or to all if there is none.
DATA = [
    ("sample_weights", "ArrayLike", "How many cases each row stands for"),
    ("sample_weight", "ArrayLike", "The same, as scikit-learn spells it"),
    ("cluster", "Any", "Rows with one label may depend on each other"),
    ("time", "Any", "When each forecast was made: numbers or dates"),
    ("event", "ArrayLike", "The outcomes are times: true if the event came then, false if the row was censored"),
    ("entry", "ArrayLike", "For censored times: when each row came under observation"),
    ("id", "Any", "What to call the rows where a report names them"),
    ("by", "Any", "Each row's subgroup, or a data frame of them"),
    ("model", "Any", "For a ranking of models one below the other: each row's"),
    ("key", "Any", "For a ranking: what tells the tasks apart, or a data frame of that"),
    ("features", "Any", "A data frame to search for subgroups in which the model fails"),
    ("quantities", "Mapping[str, Callable[..., Any]]", "For samples: more to rank outcomes by, each f(y) or f(y, row)"),
    ("classes", "Any", "The names of the columns of class probabilities"),
    ("locations", "tuple[Any, Any]", "Predictions and outcomes at which ucme and cme probe"),
    ("threads", "int", "The most threads to use, which no result depends on [default: all cores]"),
]
#: The keywords that name a value in the column of events.
CODES = ("cause", "censored")
HEAD = '''"""The keywords of all functions. ``write_options.py`` writes this file from the library's table."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from numpy.typing import ArrayLike

# fmt: off
'''


def _field(name: str, kind: str, help_text: str) -> str:
    # A line can break only within the brackets.
    words = f"{name}: {kind}{'' if kind == 'Any' else ' | None'}".replace(" |", "|").replace("| ", "|")
    lines = textwrap.wrap(words, 100, subsequent_indent="    ", break_on_hyphens=False)
    lines = [line.replace("|", " | ") for line in lines]
    return "".join(f"    {line}\n" for line in lines + textwrap.wrap(f'"""{help_text}."""', 110))


def _class(name: str, bases: list[str], body: str) -> str:
    head = textwrap.wrap(f"class {name}({', '.join([*bases, 'total=False'])}):", 110, subsequent_indent="    ")
    return "\n\n" + "\n".join(head) + "\n" + body


def source() -> str:
    """Return what ``_options.py`` should hold."""
    table = _core.options()
    commands = {name.replace("-", "_"): tuple(takers) for name, *_, takers in table}
    commands["sample_weight"] = commands["sample_weights"]
    commands["quantities"] = ("report", "test", "monitor")
    commands["key"] = commands["model"]
    # A map reads those that it was fitted with.
    commands["by"] += ("apply",)
    commands["features"] += ("apply",)
    everyone = commands["family"]
    keywords = list(DATA)
    for name, kind, choices, help_text, _ in table:
        if name in CODES:
            keywords.append((name, "int | str", help_text))
        # The method is an argument of its own.
        elif kind and name != "method":
            listed = "Literal[" + ", ".join(f'"{choice}"' for choice in choices) + "]"
            keywords.append((name.replace("-", "_"), listed if choices else TYPES[kind], help_text))
    # Keywords that the same commands take share a class, which is called after the first.
    groups: dict[tuple[str, ...], list[tuple[str, str, str]]] = {}
    for keyword in keywords:
        groups.setdefault(commands.get(keyword[0], everyone), []).append(keyword)
    names = {takers: "_" + group[0][0].title().replace("_", "") for takers, group in groups.items()}
    text = HEAD
    for takers, group in groups.items():
        text += _class(names[takers], ["TypedDict"], "".join(_field(*keyword) for keyword in group))
    for command in everyone:
        bases = [name for takers, name in names.items() if command in takers]
        text += _class(f"{command.title()}Options", bases, f'    """The keywords of ``{command}``."""\n')
    return text + _class("Options", list(names.values()), '    """All keywords. None means the default."""\n')


def family_stubs() -> str:
    """Return what ``_tabled.pyi`` should hold."""
    names = ", ".join(f'"{name}"' for name in _tabled.__all__)
    text = f"from numpy.typing import ArrayLike\n\nfrom ._families import Family\n\n__all__ = [{names}]\n"
    for name in _tabled.__all__:
        parameters = ", ".join(f"{each}: ArrayLike" for each in inspect.signature(getattr(_tabled, name)).parameters)
        text += f"\nclass {name}(Family):\n    def __init__(self, {parameters}) -> None: ...\n"
    return text


if __name__ == "__main__":
    for file, contents in {"_options.py": source(), "_tabled.pyi": family_stubs()}.items():
        Path(__file__).with_name("calibrant").joinpath(file).write_text(contents, encoding="utf-8")
