import { expect, test } from "bun:test";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { makeTempFolder } from "../../sandbox/platform/temp-folder.ts";
import { FileServer } from "./file-server.ts";

test("a note on a folder's page finds that page again, whatever the workspace is named", async () => {
  await using temp = makeTempFolder();
  const root = join(temp.path, "my $& #1");
  mkdirSync(join(root, "site"), { recursive: true });
  writeFileSync(join(root, "site/index.html"), "");
  const files = new FileServer({ root, hidden: [], secrets: [] });
  const address = pathToFileURL(join(root, "site/"));
  const location = new URL("/site/", files.serve(address)).href;
  files.close();

  expect([files.addressOf(location).href, files.unmask(location)]).toEqual([address.href, address.href]);
  expect(files.locationOf(address.href)).toBe(location);
});
