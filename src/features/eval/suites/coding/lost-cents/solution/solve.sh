. "$(dirname "$0")/../../_shared/edit.sh"
swap tab/money.py '    return {person: round(cents * weight / total) for person, weight in weights.items()}' \
  '    if cents < 0:
        return {person: -part for person, part in share(-cents, weights).items()}
    parts = {person: cents * weight // total for person, weight in weights.items()}
    by_loss = sorted(weights, key=lambda person: -(cents * weights[person] % total))
    for person in by_loss[: cents - sum(parts.values())]:
        parts[person] += 1
    return parts'
swap tab/receipt.py 'def with_tip' $'from .money import share\n\n\ndef with_tip'
swap tab/receipt.py 'subtotal = sum(orders.values())' 'tips = share(tip, orders)'
swap tab/receipt.py 'tip * cents // subtotal' 'tips[person]'
