from .database import audit
from .errors import Forbidden, NotFound


def get(db, project_id):
    project = db.execute("SELECT * FROM projects WHERE id = ?", (project_id,)).fetchone()
    if project is None:
        raise NotFound(f"project {project_id}")
    return project


def list_all(db):
    return [row["name"] for row in db.execute("SELECT name FROM projects ORDER BY name")]


def create(db, actor, name):
    with db:
        project_id = db.execute("INSERT INTO projects (name, owner) VALUES (?, ?)", (name, actor)).lastrowid
        audit(db, actor, "project.created", project_id)
    return project_id


def rename(db, actor, project_id, name):
    project = get(db, project_id)
    if project["owner"] != actor:
        raise Forbidden(f"{actor} does not own project {project_id}")
    if project["name"] == name:
        return
    with db:
        db.execute("UPDATE projects SET name = ? WHERE id = ?", (name, project_id))
        audit(db, actor, "project.renamed", project_id)
