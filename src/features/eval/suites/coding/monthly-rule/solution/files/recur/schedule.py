from calendar import monthrange
from datetime import date, timedelta
from itertools import count, takewhile

DAYS = {"day": 1, "week": 7}


class Schedule:
    def __init__(self, rule, start):
        self.rule = rule
        self.start = start

    def __iter__(self):
        return map(self._shifted, count(0, self.rule.count))

    def _shifted(self, units):
        if self.rule.unit in DAYS:
            return self.start + timedelta(days=DAYS[self.rule.unit] * units)
        year, month = divmod(self.start.year * 12 + self.start.month - 1 + units, 12)
        return date(year, month + 1, min(self.start.day, monthrange(year, month + 1)[1]))

    def between(self, first, last):
        return [day for day in takewhile(lambda day: day <= last, self) if day >= first]

    def after(self, day):
        return next(later for later in self if later > day)
