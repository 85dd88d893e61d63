"""Findings for what a table could not decide: one for each cause, however many rules and columns share it."""

from collections.abc import Iterator
from dataclasses import replace

from driftgate.decisions.findings import Doubt, category_of, gather, severity_of
from driftgate.decisions.gaps import MOST_NAMED, Gap, tell
from driftgate.decisions.model import Decision, Grid
from driftgate.decisions.scope import Scope
from driftgate.decisions.syntax import walk
from driftgate.decisions.trials import Trial, rows_of
from driftgate.decisions.values import literal
from driftgate.decisions.verdicts import Finding
from driftgate.errors import suggest


def report_doubts(
    prefix: str, decision: Decision, doubted: list[tuple[Trial, list[Doubt]]], scope: Scope
) -> list[Finding]:
    """Doubts are grouped by column, or by what is unknown when that is not particular to a column."""
    if not doubted:
        return []
    keys = {key for row in rows_of(scope) for key in row}
    groups: dict[tuple[str | None, str], tuple[Trial, list[Doubt]]] = {}
    for trial, doubts in doubted:
        for doubt in doubts:
            is_general = trial.column is None or all(_is_general(gap, keys, scope) for gap in doubt.gaps)
            names = ",".join(sorted({gap.name for gap in doubt.gaps}))
            first, group = groups.setdefault(
                (None, f":{names}") if is_general else (trial.column, ""), (trial, [])
            )
            if first is trial:
                group.append(doubt)
    return [
        replace(_finding(f"{prefix}:undecided{names}", decision, trial, doubts, keys, scope), column=column)
        for (column, names), (trial, doubts) in groups.items()
    ]


def _is_general(gap: Gap, row_keys: set[str], scope: Scope) -> bool:
    if gap.why == "no history":
        return scope["previous"] is None
    return gap.why != "mismatch" and gap.name.removeprefix("previous.").partition(".")[0] not in row_keys


def _finding(
    name: str, decision: Decision, trial: Trial, doubts: list[Doubt], row_keys: set[str], scope: Scope
) -> Finding:
    assert isinstance(decision.logic, Grid)
    rules = [doubt.rule for doubt in doubts]
    gaps = list({gap.name: gap for doubt in doubts for gap in doubt.gaps}.values())
    numbers = ", ".join(str(rule.number) for rule in rules)
    which = (
        f"{len(rules)} rules"
        if len(rules) > MOST_NAMED
        else f"rules {numbers}"
        if rules[1:]
        else rules[0].label
    )
    reason = f"Could not check {which}: {tell(gaps)}"
    if (
        len(gaps) == 1
        and gaps[0].why == "missing"
        and (hint := _hint(gaps[0].name, decision, row_keys, scope))
    ):
        reason = f"{reason}. {hint}"
    values, conditions = gather(decision.logic, rules, decision, trial)
    unknown = {gap.name: values.get(gap.name) for gap in gaps}
    cause = trial.row.get("cause") if name.endswith(":undecided") else None
    return Finding(
        severity="warn" if all(doubt.severity == "warn" for doubt in doubts) else "inconclusive",
        reason=reason,
        rule=name,
        category=category_of(rules, trial.outcomes[decision].scope),
        values=unknown,
        conditions={key: cell for key, cell in conditions.items() if key in unknown},
        cause=cause if isinstance(cause, dict) else None,
    )


def _hint(name: str, decision: Decision, row_keys: set[str], scope: Scope) -> str | None:
    if name in row_keys:
        return (
            None if decision.per_column else "Each column has one: add the input 'column' to test them all."
        )
    return suggest(name, row_keys if decision.per_column else scope)


def unknown_columns(prefix: str, decision: Decision, columns: list[str], scope: Scope) -> Iterator[Finding]:
    """Findings for the failing rules that name their columns, when the result has none of those."""
    grid = decision.logic
    assert isinstance(grid, Grid)
    for rule in grid.rules:
        for position, cell in rule.cells:
            if grid.inputs[position].name != "column":
                continue
            nodes = list(walk(cell.tree))
            named = [node[1] for node in nodes if node[0] == "const"]
            is_list = all(node[0] in ("or", "=", "input", "const") for node in nodes)
            if (
                named
                and is_list
                and not any(n in columns for n in named)
                and (severity := severity_of(rule, scope))
            ):
                absent = " or ".join(map(literal, named))
                what = f"Could not check {rule.label}: the result has no column {absent}"
                hint = suggest(str(named[0]), columns)
                mild = severity == "warn"
                yield Finding(
                    "warn" if mild else "inconclusive",
                    f"{what}. {hint}" if hint else what,
                    f"{prefix}:{rule.id}:no-column",
                )
