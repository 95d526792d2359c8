import unittest

from board import projects, tasks
from board.database import connect


class ProjectsTest(unittest.TestCase):
    def test_audit_trail(self):
        db = connect()
        project_id = projects.create(db, "ana", "Roof")
        projects.rename(db, "ana", project_id, "Attic")
        tasks.add(db, "bo", project_id, "Buy nails")
        actions = [action for (action,) in db.execute("SELECT action FROM audit")]
        self.assertEqual(actions, ["project.created", "project.renamed", "task.added"])
