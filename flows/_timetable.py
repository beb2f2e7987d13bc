"""A cron expression and its time zone, checked."""

import asyncio
from datetime import datetime
from typing import Any
from zoneinfo import available_timezones

from dicesim.core.errors import InputError, suggestion


def known_zone(typed: str) -> str:
    zones = {zone.casefold(): zone for zone in sorted(available_timezones() | {"UTC"})}
    if zone := zones.get(typed.strip().replace(" ", "_").casefold()):
        return zone
    cities = [zone for folded, zone in zones.items() if folded.endswith(f"/{typed.casefold()}")]
    fix = f"Did you mean {cities[0]!r}?" if cities else suggestion(typed, zones.values())
    raise InputError(f"There is no time zone {typed!r}. {fix}")


def next_firing(cron: str, zone: str) -> datetime:
    """Find the next run by the server's own reckoning, which also finds a date that never comes."""
    from prefect.server.schemas.schedules import CronSchedule

    try:
        return asyncio.run(CronSchedule(cron=cron, timezone=zone).get_dates(n=1))[0]
    except (ValueError, IndexError):
        raise InputError(
            f"--cron {cron!r} names no time. Give the minute, hour, day, month and weekday, in quotes: "
            '"0 2 * * *" is 02:00 every day.'
        ) from None


def next_date(timetable: Any) -> datetime | None:
    """Find the next run of a timetable of any kind, as a server returned it."""
    from prefect.server.schemas import schedules

    reckoned = getattr(schedules, type(timetable).__name__)(**timetable.model_dump())
    return next(iter(asyncio.run(reckoned.get_dates(n=1))), None)
