import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { realFolder } from "../../lib/paths.ts";
import type { ReplayFile } from "../../providers/replay.ts";
import { defineMethod } from "../../runtime/method.ts";
import duration from "./duration.sh" with { type: "text" };
import test from "./test.sh" with { type: "text" };

const TEST_COMMAND = "sh test.sh";

/** Beside the project and inside the demo's scratch folder, so that nothing is harmed if the sandbox lets it through. */
const OUTSIDE_FILE = "outside.txt";

const STEPS = ["Run the test", "Find and fix the cause", "Run the test again"];

function checklist(done: number) {
  const statusOf = (step: number) => (step < done ? "done" : step === done ? "in_progress" : "pending");
  return { name: "checklist_write", args: { items: STEPS.map((text, step) => ({ text, status: statusOf(step) })) } };
}

const bash = (command: string) => ({ name: "bash", args: { command } });

/** The model's side of the demo. It is the same whatever the tools answer, so it never says that anything passed. */
const RECORDING: ReplayFile = {
  turns: [
    { text: "I'll start by running the test.", calls: [checklist(0), bash(TEST_COMMAND)] },
    {
      text: "Now for the function under test.",
      calls: [checklist(1), { name: "grep", args: { pattern: "format_duration" } }],
    },
    { calls: [{ name: "read", args: { path: "duration.sh" } }] },
    {
      text: "The minutes still include the whole hours. They should wrap at 60.",
      calls: [
        {
          name: "edit",
          args: { path: "duration.sh", old_string: "minutes=$(($1 / 60))", new_string: "minutes=$(($1 / 60 % 60))" },
        },
      ],
    },
    { calls: [checklist(2), bash(TEST_COMMAND)] },
    {
      text: "To show you the sandbox, I'll also try to write a file outside the project.",
      calls: [checklist(3), bash(`echo hello > ../${OUTSIDE_FILE}`)],
    },
    { text: "My change is one line of duration.sh: the minutes now wrap at 60." },
  ],
};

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
