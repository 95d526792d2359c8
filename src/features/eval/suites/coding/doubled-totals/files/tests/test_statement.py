import unittest

from statements import new_database, statement


class StatementTest(unittest.TestCase):
    def test_one_invoice(self):
        db = new_database()
        db.executescript("""
            INSERT INTO customers VALUES (1, 'Acme');
            INSERT INTO invoices VALUES (1, 1, '2024-03-05', 'sent');
            INSERT INTO lines VALUES (1, 2, 500);
            INSERT INTO payments VALUES (1, 400, '2024-03-09 10:00:00');
        """)
        self.assertEqual(statement(db, "2024-03"), [("Acme", 1000, 400)])
