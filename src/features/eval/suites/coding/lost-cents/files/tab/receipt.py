def with_tip(orders, tip):
    """What each person owes, given {person: cents ordered} and the table's tip."""
    subtotal = sum(orders.values())
    return {person: cents + tip * cents // subtotal for person, cents in orders.items()}
