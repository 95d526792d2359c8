import type { Store } from "../../store/store.ts";
import type { VariantVersion } from "./schemas.ts";

const SELECT = `SELECT scope, version, parent, message, created_at AS createdAt, is_head AS isHead FROM variant_versions`;

/** Which versions each scope has, and its head. Their files are in the home's `variants/`. */
export function variantTable({ sql }: Store) {
  const select = (rest: string, ...values: string[]) =>
    sql.all<VariantVersion>(`${SELECT} ${rest}`, ...values).map((row) => ({ ...row, isHead: !!row.isHead }));
  return {
    add(scope: string, version: string, message: string) {
      sql.run(
        `INSERT OR IGNORE INTO variant_versions (scope, version, parent, message, created_at)
         VALUES (?1, ?2, (SELECT version FROM variant_versions WHERE scope = ?1 AND is_head), ?3, ?4)`,
        scope,
        version,
        message,
        new Date().toISOString(),
      );
    },
    setHead(scope: string, version: string) {
      sql.run("UPDATE variant_versions SET is_head = (version = ?) WHERE scope = ?", version, scope);
    },
    all: () => select("ORDER BY scope, rowid"),
    heads: () => select("WHERE is_head ORDER BY scope"),
    /** The latest first. */
    log: (scope: string) => select("WHERE scope = ? ORDER BY rowid DESC", scope),
  };
}
