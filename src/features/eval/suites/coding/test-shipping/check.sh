. "$XAGENT_TASK/../_shared/check.sh"
. "$XAGENT_TASK/../_shared/mutants.sh"
subject=shipping/quote.py
run_tests() { python3 -m unittest tests/test_quote.py; }

survives_renaming _steps
catches "an order of exactly 5000 pays" '>= 5000' '> 5000'
catches "every zone ships free" 'zone == "home" and ' ''
catches "free shipping drops the surcharge" 'return surcharge' 'return 0'
catches "express ships free" 'if express:' 'if express and order_cents < 5000:'
catches "express doubles the surcharge" 'price * 2 + surcharge' '(price + surcharge) * 2'
catches "a side of exactly 100 cm is long" '> 100 else' '>= 100 else'
catches "only the first side is measured" 'max(parcel.sides_cm)' 'parcel.sides_cm[0]'
catches "volume is ignored" 'prod(parcel.sides_cm) / 5' '0'
catches "weight is rounded to the nearest step" 'ceil(grams' 'round(grams'
catches "exactly 30 kg is refused" '> 30_000' '>= 30_000'
catches "an unknown zone is another error" 'ValueError(f"unknown' 'KeyError(f"unknown'
