/** Reads HEAD from git's reftable format. Refs are sorted, so HEAD is among the first of a table that has it. */
import { basename, join } from "node:path";
import { openReal } from "../../lib/files/read.ts";
import { readGitFile } from "../../sandbox/git/workspace.ts";

const MAX_TABLES = 32;
const START_BYTES = 4_096;
/** A record's type. 0 is a deletion, and 1 and 2 count the object ids that follow. */
const SYMBOLIC = 3;

/** What the file HEAD would hold. Undefined if the tables cannot be read. */
export function headIn(folder: string): string | undefined {
  const tables = readGitFile(join(folder, "tables.list"))?.toString().trim().split("\n") ?? [];
  try {
    for (const table of tables.toReversed().slice(0, MAX_TABLES)) {
      using file = openReal(join(folder, basename(table)));
      const head = headInTable(file.readAt(0, START_BYTES));
      if (head) return head;
    }
  } catch {
    // Git is compacting them, or one is damaged.
  }
  return undefined;
}

function headInTable(table: Buffer): string | undefined {
  const isVersion2 = table.readUint8(4) === 2;
  const idBytes = isVersion2 && table.toString("latin1", 24, 28) === "s256" ? 32 : 20;
  const header = isVersion2 ? 28 : 24;
  if (table.toString("latin1", header, header + 1) !== "r") return undefined;
  const blockEnd = table.readUintBE(header + 1, 3);
  // A block ends with the offsets of its restart points, and their count.
  const end = blockEnd > table.length ? table.length : blockEnd - 2 - 3 * table.readUint16BE(blockEnd - 2);

  let at = header + 4;
  const take = (length: number) => {
    at += length;
    return table.subarray(at - length, at);
  };
  const varint = (high = 0): number => {
    const byte = table.readUint8(at++);
    return byte < 128 ? high + byte : varint((high + byte - 127) * 128);
  };
  for (let name = ""; at < end && name < "HEAD"; ) {
    const [shared, lengthAndType] = [varint(), varint()];
    const type = lengthAndType % 8;
    name = name.slice(0, shared) + take(Math.floor(lengthAndType / 8));
    const _updateIndex = varint();
    const value = take(type === SYMBOLIC ? varint() : type * idBytes);
    if (name === "HEAD") return type === SYMBOLIC ? `ref: ${value}` : value.toHex();
  }
  return undefined;
}
