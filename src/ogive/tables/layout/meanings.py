"""What the name of a column says about it."""

import re
from enum import Enum
from functools import lru_cache

from ogive.tables.values.cells import masked

_QUALIFIER = "elapsed|rel|relative|run|total|test|sampling|incubation|exposure|local|utc|date|log"


class Meaning(Enum):
    """Each value matches a name's words, in lower case and without a unit."""

    TIME = (
        rf"(?:(?:{_QUALIFIER}) ?)?(?:time(?! (?:to|at|of)\b)(?: ?stamp| ?point)?s?|(?:uhr)?zeit"
        r"|tiempo|tempo|elapsed|dat(?:e|um)|days?|doy|hours?|hrs?|minutes|sec(?:ond)?s?|weeks?)\b.*"
    )
    DOSE = r"(?:\w+ )?(?:dos(?:e|is|age))\b.*"
    CONCENTRATION = r"(?:\w+ )?(?:conc(?:entration)?|konz(?:entration)?|dilution)\b.*"
    TEMPERATURE = r"(?:\w+ )?temp(?:eratur[ea]?)?\b.*|t ?°.*|° ?[cf]"
    AXIS = r"[xt]\d*(?: \w+)?|[dhs]|(?:cycles?|years?|months?|age|wavelength)\b.*"
    IDENTITY = (
        r"(?:(?:well|sample|subject|patient|animal|plate|run|batch|group|site|capillary|pixel"
        r"|rep|replicate|reading|point|index|row|scan|channel|standard|tube|vial|obs|observation"
        r") ?)?(?:no|nr|number|#)?|\w+ id|\w?id"
    )
    FLAG = r"(?:(?:data|pixel|summary) )?(?:quality|qa|qc|reliability)(?: code)?|(?:\w+ )*flags?"
    NONE = ".*"

    @property
    def may_be_x(self) -> bool:
        return self not in (Meaning.IDENTITY, Meaning.FLAG, Meaning.NONE)


_PATTERNS = re.compile("|".join(f"(?P<{each.name}>{each.value})" for each in Meaning))
_UNIT = re.compile(r"(?<=.)[(\[/,].*")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+\d*(?![a-z])|\d+|[#°]|[^\W_]+")


@lru_cache(maxsize=4096)
def meaning_of(name: str) -> Meaning:
    match = _PATTERNS.fullmatch(words := " ".join(words_of(name)))
    return Meaning[match.lastgroup] if words and match and match.lastgroup else Meaning.NONE


def meanings_of(names: list[str]) -> list[Meaning]:
    """Names that differ only in their digits are looked at once."""
    return [*map(meaning_of, masked("\0".join(names)).split("\0"))][: len(names)]


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(_UNIT.sub("", name))]
