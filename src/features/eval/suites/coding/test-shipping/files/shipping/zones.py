# zone: (base price, step price)
ZONES = {"home": (400, 50), "near": (900, 120), "far": (1800, 350)}
