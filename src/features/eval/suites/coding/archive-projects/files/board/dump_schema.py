from .database import ROOT, connect


def schema():
    rows = connect().execute("SELECT sql FROM sqlite_master WHERE sql IS NOT NULL ORDER BY name")
    return "".join(f"{sql};\n" for (sql,) in rows)


if __name__ == "__main__":
    (ROOT / "schema.sql").write_text(schema())
