CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL);

CREATE TABLE invoices (
  id INTEGER PRIMARY KEY,
  customer_id INTEGER NOT NULL REFERENCES customers,
  issued_on TEXT NOT NULL, -- 2024-03-31
  status TEXT -- NULL until it is 'sent' or 'void'
);

CREATE TABLE lines (invoice_id INTEGER NOT NULL REFERENCES invoices, quantity INTEGER NOT NULL, unit_cents INTEGER NOT NULL);

CREATE TABLE payments (
  invoice_id INTEGER NOT NULL REFERENCES invoices,
  cents INTEGER NOT NULL,
  received_at TEXT NOT NULL -- 2024-03-31 17:45:00
);
