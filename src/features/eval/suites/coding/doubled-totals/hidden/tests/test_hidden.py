import unittest

from statements import new_database, statement

BOOKS = """
INSERT INTO customers VALUES (1, 'Instalments'), (2, 'Idle'), (3, 'Twin'), (4, 'Twin'), (5, 'Late'), (6, 'Annulled');
INSERT INTO invoices VALUES
  (1, 1, '2024-12-01', 'sent'), (2, 3, '2024-12-31', NULL), (3, 4, '2024-12-10', 'sent'),
  (4, 5, '2024-11-30', 'sent'), (5, 6, '2024-12-02', 'void'), (6, 5, '2025-01-01', 'sent');
INSERT INTO lines VALUES (1, 1, 500), (1, 1, 500), (2, 3, 100), (3, 1, 200), (4, 1, 70), (5, 1, 900), (6, 1, 5);
INSERT INTO payments VALUES
  (1, 250, '2024-12-01 00:00:00'), (1, 250, '2024-12-20 09:00:00'), (1, 500, '2025-01-01 00:00:00'),
  (4, 70, '2024-12-31 23:59:59'), (5, 40, '2024-12-03 12:00:00');
"""


class Hidden(unittest.TestCase):
    def test_statement(self):
        db = new_database()
        db.executescript(BOOKS)
        self.assertEqual(
            statement(db, "2024-12"),
            [("Instalments", 1000, 500), ("Twin", 300, 0), ("Twin", 200, 0), ("Annulled", 0, 40), ("Idle", 0, 0), ("Late", 0, 70)],
        )
