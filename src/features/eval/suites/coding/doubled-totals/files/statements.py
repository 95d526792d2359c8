import sqlite3
from calendar import monthrange
from pathlib import Path

SQL = Path(__file__).parent / "sql"


def new_database():
    db = sqlite3.connect(":memory:")
    db.executescript((SQL / "schema.sql").read_text())
    return db


def statement(db, month):
    """`month` is like 2024-03."""
    _, days = monthrange(*map(int, month.split("-")))
    bounds = {"first": f"{month}-01", "last": f"{month}-{days}"}
    return db.execute((SQL / "statement.sql").read_text(), bounds).fetchall()
