. "$(dirname "$0")/../../_shared/edit.sh"
swap board/projects.py 'ORDER BY name' 'WHERE NOT archived ORDER BY name'
cat >>board/projects.py <<'END'


def archive(db, actor, project_id):
    if get(db, project_id)["owner"] != actor:
        raise Forbidden(f"{actor} does not own project {project_id}")
    with db:
        if db.execute("UPDATE projects SET archived = 1 WHERE id = ? AND NOT archived", (project_id,)).rowcount:
            audit(db, actor, "project.archived", project_id)
END
swap board/tasks.py 'import audit' $'import audit\nfrom .errors import Conflict'
swap board/tasks.py 'projects.get(db, project_id)' 'if projects.get(db, project_id)["archived"]:
        raise Conflict(f"project {project_id} is archived")'
python3 -B -m board.dump_schema
