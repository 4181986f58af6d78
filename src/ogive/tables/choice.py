"""Which of a file's tables to read."""

from ogive.tables.contents import Entry
from ogive.tables.layout.names import spelling
from ogive.tables.values.cells import quoted
from ogive.tables.wording import abridged


def choose(entries: list[Entry], wanted: str | int | None, takes_first: bool) -> Entry:
    """The table with a number or title, or else the only one that holds curves."""
    if wanted is not None:
        return find_entry(entries, wanted)
    if len(entries) == 1:
        return entries[0]
    rivals = [entry for entry in entries if entry.outline.holds_curves]
    rivals = [entry for entry in rivals if not entry.sheet.is_hidden] or rivals
    if len(rivals) > 1 and not takes_first:
        raise ValueError(
            f"holds {len(rivals):,} tables of curves; choose with {_options(rivals)}. "
            "`ogive tables` describes them"
        )
    return rivals[0] if rivals else max(entries, key=lambda entry: entry.block.size)


def find_entry(entries: list[Entry], wanted: str | int) -> Entry:
    text = str(wanted).strip()
    if text.isdecimal() and 1 <= int(text) <= len(entries):
        return entries[int(text) - 1]
    key = spelling(text.strip("[]"))
    titles = [(spelling(entry.title), spelling(entry.sheet.name)) for entry in entries]
    found = [entry for entry, both in zip(entries, titles, strict=True) if key in both]
    if not found and not text.isdecimal():
        found = [
            entry for entry, both in zip(entries, titles, strict=True) if key in " ".join(both)
        ]
    if len(found) > 1:
        found = [entry for entry in found if entry.outline.holds_curves] or found
    if len(found) != 1:
        cause = "several tables are" if found else "no table is"
        raise ValueError(f"{cause} called {quoted(text)}; choose with {_options(found or entries)}")
    return found[0]


def _options(entries: list[Entry]) -> str:
    return abridged(
        [f"--table {entry.number}{entry.caption and f' ({entry.caption})'}" for entry in entries]
    )
