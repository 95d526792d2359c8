WEEKDAYS = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"]


def to_rrule(rule, start):
    parts = ["FREQ=DAILY" if rule.unit == "day" else "FREQ=WEEKLY"]
    if rule.count != 1:
        parts.append(f"INTERVAL={rule.count}")
    if rule.unit == "week":
        parts.append(f"BYDAY={WEEKDAYS[start.weekday()]}")
    return ";".join(parts)
