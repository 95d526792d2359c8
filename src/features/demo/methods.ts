import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { realFolder } from "../../lib/paths.ts";
import { defineMethod } from "../../runtime/method.ts";
import duration from "./duration.sh" with { type: "text" };
import { OUTSIDE_FILE, RECORDING, TEST_COMMAND } from "./recording.ts";
import test from "./test.sh" with { type: "text" };

export const methods = {
  "demo.prepare": defineMethod({
    description: "Writes a tiny project with a failing test, and a recording that fixes it, into a new scratch folder.",
    params: z.strictObject({
      parent: z.string().min(1).optional().describe("Where to make the folder. The default is the temp folder."),
    }),
    result: z.object({
      run: z.object({ prompt: z.string(), cwd: z.string(), model: z.string() }).describe("For sessions.run."),
      testCommand: z.string().describe("The last call of it shows whether the test passes."),
      outsideFile: z.string().describe("A command tries to write it, and the sandbox should stop that."),
    }),
    handle({ parent }) {
      const folder = mkdtempSync(join(realFolder(parent ?? tmpdir()), "demo-"));
      const [project, recording] = [join(folder, "clock"), join(folder, "recording.json")];
      // Without a .git of its own, the workspace would be any repository that the temp folder lies in.
      for (const name of ["objects", "refs"]) mkdirSync(join(project, ".git", name), { recursive: true });
      writeFileSync(join(project, ".git/HEAD"), "ref: refs/heads/main\n");
      writeFileSync(join(project, "duration.sh"), duration);
      writeFileSync(join(project, "test.sh"), test);
      writeFileSync(recording, `${JSON.stringify(RECORDING, null, 2)}\n`);
      return {
        run: { prompt: "Make the failing test pass.", cwd: project, model: `replay/${recording}` },
        testCommand: TEST_COMMAND,
        outsideFile: join(folder, OUTSIDE_FILE),
      };
    },
  }),
};
