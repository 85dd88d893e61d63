"""Lengths of time as users write them: `90s`, `15m`, `6h`, `1d`, `2w`, `3mo`, `1y`."""

import calendar
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

from driftgate.errors import DriftgateError

_SPELLING = re.compile(r"(\d{1,6}) ?(s|m|h|d|w|mo|y)")
_UNITS = {
    "s": (0, 0, 1),
    "m": (0, 0, 60),
    "h": (0, 0, 3600),
    "d": (0, 1, 0),
    "w": (0, 7, 0),
    "mo": (1, 0, 0),
    "y": (12, 0, 0),
}
_LONGEST = timedelta(days=36_600)


@dataclass(frozen=True)
class Duration:
    """Days and months follow the calendar, so `1d` is 23 or 25 hours when the clocks change."""

    months: int = 0
    days: int = 0
    seconds: int = 0

    @classmethod
    def parse(cls, text: str, where: str | None = None) -> "Duration":
        match = _SPELLING.fullmatch(text.strip())
        if not match:
            fix = "Write a whole number and a unit: 90s, 15m, 6h, 1d, 2w, 3mo or 1y."
            raise DriftgateError(f"'{text}' is not a length of time", where, fix)
        duration = cls(*(int(match[1]) * part for part in _UNITS[match[2]]))
        if duration.length > _LONGEST:
            raise DriftgateError(f"'{text}' is over the limit of 100 years", where)
        return duration

    @property
    def length(self) -> timedelta:
        """The usual length, with a month as 30 days."""
        return timedelta(days=30 * self.months + self.days, seconds=self.seconds)

    def before(self, moment: datetime, zone: tzinfo = UTC) -> datetime:
        """The instant, in UTC, that lies this long before `moment` on the clocks of `zone`."""
        local = moment.astimezone(zone)
        if self.months:
            year, month = divmod(local.year * 12 + local.month - 1 - self.months, 12)
            last_day = calendar.monthrange(year, month + 1)[1]
            local = local.replace(year=year, month=month + 1, day=min(local.day, last_day))
        if self.days:
            local -= timedelta(days=self.days)
        return local.astimezone(UTC) - timedelta(seconds=self.seconds)
