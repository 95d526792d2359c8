. "$(dirname "$0")/../../_shared/edit.sh"
swap recur/rule.py 'day|week' 'day|week|month'
swap recur/ical.py '"FREQ=DAILY" if rule.unit == "day" else "FREQ=WEEKLY"' \
  '"FREQ=" + {"day": "DAILY", "week": "WEEKLY", "month": "MONTHLY"}[rule.unit]'
swap recur/ical.py '    return ";"' '    if rule.unit == "month" and start.day > 28:
        parts += ["BYMONTHDAY=" + ",".join(map(str, range(28, start.day + 1))), "BYSETPOS=-1"]
    return ";"'
