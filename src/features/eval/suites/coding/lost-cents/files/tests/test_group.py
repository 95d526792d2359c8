import unittest

from tab.group import Group


class GroupTest(unittest.TestCase):
    def test_expense(self):
        group = Group()
        group.expense("ana", 900, {"ana": 1, "bo": 2})
        self.assertEqual(group.balances, {"ana": 600, "bo": -600})

    def test_meal(self):
        group = Group()
        group.meal("ana", {"ana": 1000, "bo": 3000}, tip=400)
        self.assertEqual(group.balances, {"ana": 3300, "bo": -3300})
