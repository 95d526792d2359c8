from . import projects
from .database import audit


def add(db, actor, project_id, title):
    projects.get(db, project_id)
    with db:
        task_id = db.execute("INSERT INTO tasks (project_id, title) VALUES (?, ?)", (project_id, title)).lastrowid
        audit(db, actor, "task.added", task_id)
    return task_id
