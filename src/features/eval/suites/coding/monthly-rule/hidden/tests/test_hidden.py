import unittest
from datetime import date

from recur.ical import to_rrule
from recur.rule import parse
from recur.schedule import Schedule


class Hidden(unittest.TestCase):
    def test_words(self):
        self.assertEqual([str(parse(t)) for t in ("EVERY 1 month", "every  18 months")], ["every month", "every 18 months"])
        self.assertRaises(ValueError, parse, "every 0 months")

    def test_short_months_do_not_stick(self):
        days = Schedule(parse("every month"), date(2023, 12, 31)).between(date(2024, 1, 31), date(2024, 4, 30))
        self.assertEqual(days, [date(2024, 1, 31), date(2024, 2, 29), date(2024, 3, 31), date(2024, 4, 30)])

    def test_after(self):
        schedule = Schedule(parse("every 3 months"), date(2022, 11, 30))
        for day, wanted in [
            (date(2020, 1, 1), date(2022, 11, 30)),
            (date(2022, 11, 30), date(2023, 2, 28)),
            (date(2023, 2, 27), date(2023, 2, 28)),
            (date(2023, 2, 28), date(2023, 5, 30)),
            (date(2023, 12, 31), date(2024, 2, 29)),
        ]:
            self.assertEqual(schedule.after(day), wanted)

    def test_calendar_files(self):
        self.assertEqual(to_rrule(parse("every month"), date(2024, 1, 28)), "FREQ=MONTHLY")
        self.assertEqual(
            to_rrule(parse("every 2 months"), date(2024, 1, 31)),
            "FREQ=MONTHLY;INTERVAL=2;BYMONTHDAY=28,29,30,31;BYSETPOS=-1",
        )
        self.assertEqual(to_rrule(parse("every day"), date(2024, 1, 31)), "FREQ=DAILY")
