import { expect, test } from "bun:test";
import { join } from "node:path";
import { startApp } from "../app.ts";

const ROOT = join(import.meta.dir, "../../..");

test("npm installs from a git URL, globally, and leaves a program that starts", async () => {
  const { name, version, bin, files, scripts } = await Bun.file(join(ROOT, "package.json")).json();
  await using app = await startApp({
    files: {
      "package.json": JSON.stringify({ name, version, bin, files, scripts }),
      "bin/prepare": await Bun.file(join(ROOT, "bin/prepare")).text(),
      // In place of the build, which takes a minute.
      "bin/with-bun": "mkdir -p dist; printf '#!/bin/sh\\necho built' >dist/xagent; chmod +x dist/xagent",
    },
  });
  app.sh(`cd ..; mkdir prefix; npm install -g --offline --prefix prefix git+file://${app.repo}`);
  expect(app.sh("../prefix/bin/xagent")).toBe("built\n");
});
