"""When a schedule fires: cron expressions, read on the clocks of a time zone."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache, cached_property
from zoneinfo import ZoneInfo, available_timezones

from croniter import CroniterBadDateError, CroniterError, croniter

from driftgate.durations import instant
from driftgate.errors import DriftgateError, suggest

_ALIASES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * SUN",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_SPANS = {"second": 60, "minute": 60, "hour": 24, "day": 31, "month": 12, "weekday": 7, "year": 130}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAYS = {"day": "* * *", "weekday": "* * MON-FRI", "week": "* * MON", "month": "1 * *"}
_DAYS |= {day: f"* * {day[:3].upper()}" for day in _WEEKDAYS}
_LONGEST_CLOCK_CHANGE = timedelta(hours=3)
_SECOND = timedelta(seconds=1)


@dataclass(frozen=True)
class Cron:
    """Five fields, or six or seven with seconds first. Its slots are instants in UTC."""

    expression: str
    timezone: str = "UTC"

    @classmethod
    def parse(cls, text: str, timezone: str = "UTC", where: str | None = None) -> "Cron":
        time_zone(timezone, where)
        try:
            return cls(_checked(text), timezone)
        except ValueError as error:
            raise DriftgateError(f"the schedule '{text}' is not valid: {error}", where) from None

    def after(self, moment: datetime) -> datetime | None:
        """The first slot later than `moment`."""
        found = []
        for instants in self._walk(moment.replace(microsecond=0), forward=True):
            found += [each for each in instants if each > moment]
            if instants[0] > moment:
                break
        return min(found, default=None)

    def latest(self, moment: datetime) -> datetime | None:
        """The last slot at or before `moment`."""
        found = []
        for instants in self._walk(moment.replace(microsecond=0) + _SECOND, forward=False):
            found += [each for each in instants if each <= moment]
            if instants[-1] <= moment:
                break
        return max(found, default=None)

    def clock_at(self, moment: datetime) -> datetime:
        """What the clocks read at `moment` or, for a slot that they jumped over, what they would have."""
        zone = ZoneInfo(self.timezone)
        clock, before = moment.astimezone(zone), (moment - _SECOND).astimezone(zone)
        if clock - before <= _SECOND:
            return clock
        readings = croniter(self.expression, before.replace(tzinfo=None), second_at_beginning=True)
        with suppress(CroniterBadDateError):
            clock = min(clock, readings.get_next(datetime).replace(tzinfo=zone))
        return clock

    def in_words(self) -> str:
        from cron_descriptor import Options, get_description

        options = Options(use_24hour_time_format=True, locale_code="en_US", verbose=False)
        words = get_description(self.expression, options)
        if words.startswith("At") and self._fields[1] != "*" and self._fields[2:] == ["*"] * 3:
            words += " every day"
        return f"{words} ({self.timezone})"

    @cached_property
    def _fields(self) -> list[str]:
        """Minute, hour, day, month and weekday."""
        fields = self.expression.split()
        return fields if len(fields) == 5 else fields[1:6]

    @cached_property
    def _hourly(self) -> bool:
        hours = croniter.expand(f"0 {self._fields[1]} * * *")[0][1]
        return hours == ["*"] or len(hours) == 24

    def _walk(self, moment: datetime, forward: bool) -> Iterator[list[datetime]]:
        """The instants of each matching clock reading. croniter sees no time zone, as it fires twice."""
        zone = ZoneInfo(self.timezone)
        nearby = moment + (_LONGEST_CLOCK_CHANGE if forward else -_LONGEST_CLOCK_CHANGE)
        offsets = [each.astimezone(zone).utcoffset() or timedelta() for each in (moment, nearby)]
        start = moment.astimezone(UTC).replace(tzinfo=None) + (min if forward else max)(offsets)
        readings = croniter(self.expression, start, second_at_beginning=True)
        while True:
            try:
                reading = readings.get_next(datetime) if forward else readings.get_prev(datetime)
            except CroniterBadDateError:
                return
            yield self._instants(reading, zone)

    def _instants(self, reading: datetime, zone: ZoneInfo) -> list[datetime]:
        first, second = (reading.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
        if first <= second:
            return [first, second] if first < second and self._hourly else [first]
        return [instant(reading.replace(tzinfo=zone))]


def time_zone(name: str, where: str | None = None) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        fix = suggest(name, available_timezones()) or "Write a name such as UTC or Europe/London."
        raise DriftgateError(f"unknown time zone '{name}'", where, fix) from None


def expression_for(every: str, at: str | None, where: str | None = None) -> str:
    """The cron expression that `every` and `at` stand for."""
    every = every.strip().lower()
    if every in _DAYS:
        time = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", (at or "00:00").strip())
        if not time:
            raise DriftgateError(f"'{at}' is not a time of day", where, 'Write it as "02:00" or "14:30".')
        return f"{int(time[2])} {int(time[1])} {_DAYS[every]}"
    step = re.fullmatch(r"([1-9]\d?) ?(m|h)", {"minute": "1m", "hour": "1h"}.get(every, every))
    if not step or {"m": 60, "h": 24}[step[2]] % int(step[1]):
        fix = (
            "Write minute, hour, day, weekday, week, month, a day such as monday, or a step that divides "
            "an hour or a day, such as 15m or 6h."
        )
        raise DriftgateError(f"'every: {every}' is not a schedule", where, fix)
    if at:
        raise DriftgateError(f"'at' cannot go with 'every: {every}'", where, "Remove it, or use 'cron'.")
    field = "*" if step[1] == "1" else f"*/{step[1]}"
    return f"{field} * * * *" if step[2] == "m" else f"0 {field} * * *"


@cache
def _checked(text: str) -> str:
    """The expression in a form that croniter reads as its author meant it."""
    fields = _ALIASES.get(text.strip().lower(), text).upper().split()
    if not 5 <= len(fields) <= 7:
        raise ValueError(
            "it needs five fields (minute, hour, day, month, weekday), or seconds and then those"
        )
    names = list(_SPANS)[1 if len(fields) == 5 else 0 :]
    for index, (name, field) in enumerate(zip(names, fields, strict=False)):
        if re.search(r"(^|,)[RH]\b", field):
            raise ValueError("a random or hashed time differs between instances; write the time itself")
        if any(int(step) > _SPANS[name] for step in re.findall(r"/(\d+)", field)):
            raise ValueError(f"the step in '{field}' is longer than the {name} field can count")
        if name == "weekday" and len(fields) > 5 and re.search(r"(?<![#/\d])\d", field):
            raise ValueError(
                "with seconds first, tools number weekdays differently; write MON, TUE and so on"
            )
        fields[index] = "*" if field == "?" else re.sub(r"\b(\w+)-\1\b(/\d+)?", r"\1", field)
    expression = " ".join(fields)
    try:
        croniter(expression, datetime(1970, 1, 1, tzinfo=UTC), second_at_beginning=True).get_next()
    except CroniterBadDateError:
        if len(fields) < 7:  # A year may lie beyond the search; `check` looks for its next time.
            raise ValueError("no date matches it") from None
    except CroniterError as error:
        raise ValueError(str(error)) from None
    return expression
