from collections import defaultdict

from .money import share
from .receipt import with_tip


class Group:
    def __init__(self):
        self.balances = defaultdict(int)

    def expense(self, payer, cents, weights):
        self._book(payer, cents, share(cents, weights))

    def refund(self, payer, cents, weights):
        self.expense(payer, -cents, weights)

    def meal(self, payer, orders, tip):
        self._book(payer, sum(orders.values()) + tip, with_tip(orders, tip))

    def _book(self, payer, paid, owed):
        self.balances[payer] += paid
        for person, cents in owed.items():
            self.balances[person] -= cents
