import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Rule:
    count: int
    unit: str

    def __str__(self):
        return f"every {self.unit}" if self.count == 1 else f"every {self.count} {self.unit}s"


def parse(text):
    found = re.fullmatch(r"every (?:(\d+) )?(day|week)s?", " ".join(text.lower().split()))
    if not found or int(found[1] or 1) == 0:
        raise ValueError(f"not a rule: {text!r}")
    return Rule(int(found[1] or 1), found[2])
