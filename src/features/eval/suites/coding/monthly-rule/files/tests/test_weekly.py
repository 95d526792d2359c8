import unittest
from datetime import date

from recur.ical import to_rrule
from recur.rule import parse
from recur.schedule import Schedule


class WeeklyTest(unittest.TestCase):
    def test_fortnights(self):
        rule, start = parse("Every 2  weeks"), date(2024, 1, 1)
        schedule = Schedule(rule, start)
        self.assertEqual(schedule.between(start, date(2024, 1, 15)), [start, date(2024, 1, 15)])
        self.assertEqual(schedule.after(date(2024, 1, 15)), date(2024, 1, 29))
        self.assertEqual(to_rrule(rule, start), "FREQ=WEEKLY;INTERVAL=2;BYDAY=MO")
