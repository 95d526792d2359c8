DEFAULTS = {
    "mail": {"sender": "hello@example.com", "smtp": {"host": "localhost", "port": 25}},
    "origins": ["https://example.com"],
    "seats": 3,
}

PLANS = {
    "free": {},
    "team": {"seats": 25, "exports": {"formats": ["csv"], "daily": 10}},
}
