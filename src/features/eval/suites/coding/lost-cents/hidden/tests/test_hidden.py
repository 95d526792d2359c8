import unittest

from tab.group import Group
from tab.money import share


class Hidden(unittest.TestCase):
    def test_first_listed_among_equals(self):
        self.assertEqual(share(10000, {"zoe": 1, "ana": 1, "bo": 1}), {"zoe": 3334, "ana": 3333, "bo": 3333})

    def test_those_who_lost_most(self):
        self.assertEqual(share(10, {"a": 0, "b": 4, "c": 2, "d": 1}), {"a": 0, "b": 6, "c": 3, "d": 1})
        self.assertEqual(share(100, {"a": 3, "b": 2, "c": 1}), {"a": 50, "b": 33, "c": 17})

    def test_any_size(self):
        self.assertEqual(share(2 * 10**18 + 3, {"a": 1, "b": 1}), {"a": 10**18 + 2, "b": 10**18 + 1})

    def test_refund_undoes(self):
        group, weights = Group(), {"ana": 1, "bo": 1, "cy": 1}
        group.expense("ana", 10000, weights)
        group.refund("ana", 10000, weights)
        self.assertEqual(set(group.balances.values()), {0})

    def test_tip(self):
        group = Group()
        group.meal("dee", {"ana": 3000, "bo": 2000, "cy": 1000}, tip=100)
        self.assertEqual(group.balances, {"dee": 6100, "ana": -3050, "bo": -2033, "cy": -1017})

    def test_nobody(self):
        self.assertRaises(ValueError, share, 100, {})
