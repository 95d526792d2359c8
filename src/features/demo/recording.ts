/** The model's side of the demo. It plays whatever the tools answer, so it never says that anything passed. */
import type { Recording } from "../../providers/replay.ts";

export const TEST_COMMAND = "sh test.sh";

/** Beside the project and inside the demo's scratch folder, so that nothing is harmed if the sandbox lets it through. */
export const OUTSIDE_FILE = "outside.txt";

const STEPS = ["Run the test", "Find and fix the cause", "Run the test again"];

function checklist(done: number) {
  const statusOf = (step: number) => (step < done ? "done" : step === done ? "in_progress" : "pending");
  return { name: "checklist_write", args: { items: STEPS.map((text, step) => ({ text, status: statusOf(step) })) } };
}

const bash = (command: string) => ({ name: "bash", args: { command } });

export const RECORDING: Recording = {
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
