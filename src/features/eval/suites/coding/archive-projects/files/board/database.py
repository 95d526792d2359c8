import sqlite3
from pathlib import Path

ROOT = Path(__file__).parent.parent


def connect(path=":memory:"):
    db = sqlite3.connect(path)
    db.row_factory = sqlite3.Row
    (done,) = db.execute("PRAGMA user_version").fetchone()
    for number, file in enumerate(sorted(ROOT.glob("migrations/*.sql"))[done:], done + 1):
        db.executescript(f"{file.read_text()}\nPRAGMA user_version = {number};")
    return db


def audit(db, actor, action, subject):
    db.execute("INSERT INTO audit (actor, action, subject) VALUES (?, ?, ?)", (actor, action, subject))
