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
        r"|tiempo|tempo|elapsed|dat(?:e|um)|days?|doy|hours?|hrs?|minutes|sec(?:ond)?s?|weeks?|wks?)"
        r"\b.*"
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
    TRIALS = (
        r"n|(?:(?:n|no|num|number|#) ?(?:of )?)?(?:total|tested|trials|exposed)|total \w+"
        r"|(?:sample|group) size"
    )
    NONE = ".*"

    @property
    def may_be_x(self) -> bool:
        return self not in (Meaning.IDENTITY, Meaning.FLAG, Meaning.TRIALS, Meaning.NONE)


_PATTERNS = re.compile("|".join(f"(?P<{each.name}>{each.value})" for each in Meaning))
_CONTROL = re.compile(
    r"\b(?:blanks?|controls?|ctrl|ctl|kontrolle|vehicle|veh|untreated|mock|baseline|background"
    r"|neg(?:ative)?|pos(?:itive)?|ntc|dmso|pbs|saline|water|buffer|medi(?:um|a)|solvent|only)\b"
    r"|^no \w"
)
_UNIT = re.compile(r"(?<=.)[(\[/,].*")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+\d*(?![a-z])|\d+|[#°]|[^\W_]+")


@lru_cache(maxsize=4096)
def meaning_of(name: str) -> Meaning:
    match = _PATTERNS.fullmatch(words := " ".join(words_of(name)))
    return Meaning[match.lastgroup] if words and match and match.lastgroup else Meaning.NONE


def meanings_of(names: list[str]) -> list[Meaning]:
    """Names that differ only in their digits are looked at once."""
    return [*map(meaning_of, masked("\0".join(names)).split("\0"))][: len(names)]


def counts_time(word: str, caption: str) -> bool:
    """Whether labels like `Day 3`, made with this word, are x. `D3` may as well be a well."""
    timely = Meaning.TIME, Meaning.AXIS
    is_timely = meaning_of(caption) in timely or (len(word) > 1 and meaning_of(word) in timely)
    return bool(word) and is_timely


def names_control(label: str) -> bool:
    """Whether a label stands for a sample that has no dose."""
    return bool(_CONTROL.search(" ".join(words_of(label))))


def names_replicates(label: str) -> bool:
    return words_of(label)[:1] in (["rep"], ["replicate"], ["repeat"])


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(_UNIT.sub("", name))]
