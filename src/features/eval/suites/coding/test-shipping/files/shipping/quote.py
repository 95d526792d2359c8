from collections import namedtuple
from math import ceil, prod

from .zones import ZONES

Parcel = namedtuple("Parcel", "grams sides_cm")


def quote(parcel, zone, order_cents, express=False):
    if zone not in ZONES:
        raise ValueError(f"unknown zone {zone}")
    if parcel.grams > 30_000:
        raise ValueError("too heavy")
    base, step = ZONES[zone]
    price = base + step * (_steps(parcel) - 1)
    surcharge = 1500 if max(parcel.sides_cm) > 100 else 0
    if express:
        return price * 2 + surcharge
    if zone == "home" and order_cents >= 5000:
        return surcharge
    return price + surcharge


def _steps(parcel):
    grams = max(parcel.grams, prod(parcel.sides_cm) / 5)
    return max(1, ceil(grams / 500))
