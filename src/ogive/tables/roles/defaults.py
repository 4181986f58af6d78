"""The roles of the columns that the user has not chosen, for one curve and for many."""

from dataclasses import dataclass, field, replace
from itertools import chain, filterfalse

from ogive.tables.layout.meanings import names_replicates
from ogive.tables.layout.names import spelling
from ogive.tables.roles.keys import find_keys, groups_of, pooled
from ogive.tables.roles.panels import Panel, find_panels
from ogive.tables.roles.trials import first_measurement, trials_beside
from ogive.tables.roles.variable import Variable
from ogive.tables.values.cells import GAP, kind_of, quoted
from ogive.tables.values.series import count_distinct, grouped, is_ordered_within, present

_MOST_REPLICATES = 16


@dataclass(frozen=True)
class Roles:
    """The columns of a table that have been given a part, with notes on how."""

    variables: list[Variable]  # all of the table's
    xs: list[Variable]
    ys: list[Variable]
    errors: list[Variable]
    keys: list[Variable]
    notes: list[str] = field(default_factory=list)

    @property
    def unused(self) -> list[Variable]:
        used = {*self.xs, *self.ys, *self.errors, *self.keys}
        return [*filterfalse(used.__contains__, self.variables)]

    def panels(self) -> list[Panel]:
        taken = self.xs[1:] + self.errors + self.keys
        return find_panels(self.variables, self.xs[0] if self.xs else None, self.ys, taken)


def one_curve(given: Roles) -> Roles:
    """With an x and a y. If the table holds several curves, an error names the options."""
    named = replace(given, xs=given.xs or _called("x", given), ys=given.ys or _called("y", given))
    if len(named.xs) > 1 and named.ys:
        return named
    free = sum(each.is_numeric or bool(each.counting_word) for each in named.unused)
    if free < (not named.xs) + (not named.ys):
        raise ValueError(
            "a curve needs columns of numbers for x and y, and there are too few "
            f"among {given.variables[0].header.listing()}"
        )
    panel, *others = named.panels()
    if given.ys and others:
        raise ValueError("those columns each have their own x; fit them with `ogive batch`")
    if len(named.xs) > 1:
        return replace(named, ys=[first_measurement(panel.x, panel.ys)])
    roles = replace(named, xs=[panel.x])
    keys = [] if given.ys else find_keys(panel.x, roles.unused, panel.ys)
    y = first_measurement(panel.x, _readings(panel.ys, keys + given.keys))
    if not (given.xs or all(names_replicates(key.caption) for key in keys)):
        count = groups_of(keys, len(y.values)).max() + 1
        names = " and ".join(quoted(key.name) for key in keys)
        raise ValueError(
            f"holds {count:,} curves, told apart by {names}; fit each with `ogive batch`, fit "
            f"them together with --by, or pool them with --x {panel.x.option} --y {y.option}"
        )
    return _noted(replace(roles, ys=named.ys or [y]), given)


def many_curves(given: Roles, finds_keys: bool) -> Roles:
    """With every measurement. There is one x for them all, or else an x for each."""
    panel, *others = panels = given.panels()
    if others:
        xs = [each.x for each in panels for _ in each.ys]
        return replace(given, xs=xs, ys=[*chain.from_iterable(each.ys for each in panels)])
    roles = replace(given, xs=[panel.x])
    if finds_keys:
        roles = replace(roles, keys=find_keys(panel.x, roles.unused, panel.ys))
        _refuse_doubtful(panel, roles.keys, has_x=bool(given.xs))
    if not given.ys and roles.keys:
        roles = replace(roles, ys=_readings(panel.ys, roles.keys))
    elif not given.ys:
        roles = replace(roles, ys=_with_empty_wells(panel, given.variables))
    return _noted(roles, given)


def _called(name: str, roles: Roles) -> list[Variable]:
    return [each for each in roles.unused if spelling(each.caption) == name][:1]


def _noted(roles: Roles, given: Roles) -> Roles:
    x, y, unused = roles.xs[0], roles.ys[0], roles.unused
    notes = [] if given.xs and given.ys else pooled(x, unused, roles.keys)
    return replace(roles, notes=notes + ([] if given.ys else trials_beside(x, y, unused)))


def _readings(ys: list[Variable], keys: list[Variable]) -> list[Variable]:
    """Without the names of a long table's curves, and facts that keep one value through each."""
    if not keys:
        return ys
    ys, group = [each for each in ys if each not in keys], groups_of(keys, len(ys[0].values))
    changing = [each for each in ys if grouped(group, each.values).max() > group.max()]
    return [each for each in ys if spelling(each.caption) == "y"] or changing or ys


def _with_empty_wells(panel: Panel, variables: list[Variable]) -> list[Variable]:
    unread = (
        each for each in variables[panel.x.index + 1 :] if not each.is_numeric and each.caption
    )
    empty = [each for each in unread if all(kind_of(cell) == GAP for cell in set(each.labels))]
    return sorted(panel.ys + empty, key=lambda each: each.index) if empty else panel.ys


def _refuse_doubtful(panel: Panel, keys: list[Variable], has_x: bool) -> None:
    """Refuse an x that is one only by its place, and a wide table that may be long."""
    x, is_several = panel.x, len(panel.ys) - sum(key in panel.ys for key in keys) > 1
    is_plain = has_x or x.meaning.may_be_x or x.counting_word or x.is_designed
    if is_several and not (is_plain or is_ordered_within(x.values, groups_of(keys, len(x.values)))):
        raise ValueError(
            f"no column is clearly x. Name it, as in --x {x.option}; "
            "or if each row is a curve, put a row of x above them"
        )
    if not keys and len(present(x.values)) > _MOST_REPLICATES * count_distinct(x.values):
        raise ValueError(
            f"the values of {quoted(x.name)} repeat. If the table is long, name "
            "its columns with --by, --x and --y; if it is wide, add --wide"
        )
