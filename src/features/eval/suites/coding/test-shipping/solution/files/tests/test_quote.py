import unittest

from shipping.quote import Parcel, quote

SMALL = (10, 10, 10)


class QuoteTest(unittest.TestCase):
    def test_weight_steps(self):
        self.assertEqual([quote(Parcel(grams, SMALL), "near", 0) for grams in (1, 500, 501)], [900, 900, 1020])

    def test_volume(self):
        self.assertEqual([quote(Parcel(1, (side, 50, 10)), "far", 0) for side in (50, 51)], [4950, 5300])

    def test_long_side(self):
        sides = [(100, 1, 1), (101, 1, 1), (1, 101, 1), (1, 1, 101)]
        self.assertEqual([quote(Parcel(1, each), "home", 0) for each in sides], [400, 1900, 1900, 1900])

    def test_express(self):
        self.assertEqual(quote(Parcel(1, (101, 1, 1)), "home", 5000, express=True), 2300)

    def test_free(self):
        self.assertEqual([quote(Parcel(1, SMALL), "home", cents) for cents in (4999, 5000)], [400, 0])
        self.assertEqual(quote(Parcel(1, SMALL), "near", 5000), 900)
        self.assertEqual(quote(Parcel(1, (101, 1, 1)), "home", 5000), 1500)

    def test_refusals(self):
        self.assertEqual(quote(Parcel(30_000, SMALL), "home", 0), 3350)
        self.assertEqual(quote(Parcel(1, (60, 60, 60)), "home", 0), 4700)
        self.assertRaises(ValueError, quote, Parcel(30_001, SMALL), "home", 0)
        self.assertRaises(ValueError, quote, Parcel(1, SMALL), "moon", 0)
