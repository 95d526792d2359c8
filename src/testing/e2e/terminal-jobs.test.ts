import { expect, test } from "bun:test";
import { API_KEY, startApp } from "../app.ts";
import { call, calls, say } from "../model-server/script.ts";
import { openTerminal, untilSettled } from "../terminal.ts";

const waitFor = (file) => `until [ -e ${file} ]; do sleep 0.05; done`;

test("jobs are counted in the status line, and /jobs reads and stops them", async () => {
  const start = (command) => ["bash", { command, background: true }];
  await using app = await startApp({
    files: { key: API_KEY, "serve.sh": `seq 100; cat key; echo; ${waitFor("go")}; echo later; sleep 60` },
    script: [
      calls(start(`${waitFor("go")}; exit 3`), start("sh serve.sh")),
      say("Started."),
      call("job", { id: "job-2", action: "output" }),
      say("Seen."),
    ],
  });
  await using terminal = await openTerminal(app, { args: ["--auto"], size: [60, 24] });
  terminal.send("start");
  await untilSettled(terminal, "2 jobs /jobs");
  terminal.send("/jobs");
  expect(await terminal.until(/● sh serve\.sh +running[\s\S]*\n 100\n \S/)).not.toContain(API_KEY);
  app.write({ go: "" });
  await terminal.until(/✗ until.*exit 3\n[\s\S]*\n later/);
  terminal.press("escape");
  await terminal.until("1 job /jobs");
  terminal.send("/jobs");
  await terminal.until("ctrl+x stop");
  terminal.press("ctrl+x");
  await terminal.until(/sh serve\.sh +stopped/);
  terminal.press("escape");
  await terminal.until((screen) => screen.includes("Started.") && !screen.includes("/jobs"));
  terminal.send("and?");
  await terminal.until("Seen.");
  expect(app.model.requests[2].newText).toContain("job-2 was stopped by the person.");
  expect(app.model.requests[3].results[0].text).toContain("later");
});

test("/jobs opens on a job that runs, not on a later one that has ended", async () => {
  const start = (command) => call("bash", { command, background: true });
  const ended = call("job", { id: "job-2", action: "wait" });
  await using app = await startApp({ script: [start("sleep 60"), start("exit 3"), ended, say("Started.")] });
  await using terminal = await openTerminal(app, { args: ["--auto"] });
  terminal.send("start");
  expect(await untilSettled(terminal, "Started.")).not.toContain("[job-2: exit 3]");
  terminal.send("/jobs");
  expect(await terminal.until(/✗ exit 3 +exit 3/)).toContain("› ● sleep 60");
});
