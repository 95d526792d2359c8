def share(cents, weights):
    """Splits an amount by {person: weight} into {person: cents}."""
    total = sum(weights.values())
    if total <= 0:
        raise ValueError("nobody to share between")
    return {person: round(cents * weight / total) for person, weight in weights.items()}


def show(cents):
    sign = "-" if cents < 0 else ""
    return f"{sign}{abs(cents) // 100}.{abs(cents) % 100:02}"
