import os
import sqlite3
import tempfile
import unittest
from pathlib import Path

from board import projects, tasks
from board.database import connect
from board.dump_schema import schema
from board.errors import Conflict, Forbidden, NotFound

GIVEN = Path(os.environ["XAGENT_TASK"], "files")


class Hidden(unittest.TestCase):
    def setUp(self):
        self.db = connect()
        self.roof = projects.create(self.db, "ana", "Roof")

    def test_archive(self):
        projects.create(self.db, "ana", "Shed")
        for _ in range(2):
            projects.archive(self.db, "ana", self.roof)
            self.db.rollback()
        self.assertEqual(projects.list_all(self.db), ["Shed"])
        self.assertRaises(Conflict, tasks.add, self.db, "ana", self.roof, "Tiles")
        rows = self.db.execute("SELECT actor, action, subject FROM audit WHERE id > 2")
        self.assertEqual(list(map(tuple, rows)), [("ana", "project.archived", self.roof)])

    def test_refusals(self):
        self.assertRaises(Forbidden, projects.archive, self.db, "bo", self.roof)
        self.assertRaises(NotFound, projects.archive, self.db, "ana", 99)
        self.assertEqual(projects.list_all(self.db), ["Roof"])

    def test_database_in_the_field(self):
        with tempfile.TemporaryDirectory() as folder:
            old = sqlite3.connect(f"{folder}/old.db")
            old.executescript((GIVEN / "schema.sql").read_text())
            old.executescript("INSERT INTO projects VALUES (1, 'Old', 'ana'); PRAGMA user_version = 2;")
            old.close()
            db = connect(f"{folder}/old.db")
            self.assertEqual(projects.list_all(db), ["Old"])
            projects.archive(db, "ana", 1)
            self.assertEqual(projects.list_all(db), [])

    def test_migrations(self):
        for given in GIVEN.glob("migrations/*"):
            self.assertEqual(Path("migrations", given.name).read_text(), given.read_text())
        self.assertTrue(list(Path("migrations").glob("003_*.sql")))
        self.assertEqual(Path("schema.sql").read_text(), schema(), "schema.sql is stale")
