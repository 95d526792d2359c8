from datetime import timedelta
from itertools import takewhile

DAYS = {"day": 1, "week": 7}


class Schedule:
    def __init__(self, rule, start):
        self.rule = rule
        self.start = start

    def __iter__(self):
        day = self.start
        while True:
            yield day
            day += timedelta(days=DAYS[self.rule.unit] * self.rule.count)

    def between(self, first, last):
        return [day for day in takewhile(lambda day: day <= last, self) if day >= first]

    def after(self, day):
        if day < self.start:
            return self.start
        step = DAYS[self.rule.unit] * self.rule.count
        return day + timedelta(days=step - (day - self.start).days % step)
