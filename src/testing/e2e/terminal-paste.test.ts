import { expect, test } from "bun:test";
import { join } from "node:path";
import { startApp } from "../app.ts";
import { say } from "../model-server/script.ts";
import { eventually, lacks, XAGENT } from "../process.ts";
import { openTerminal, untilSettled } from "../terminal.ts";

const numbered = ({ index }) => say(`Reply ${index}.`);
/** Many times what a PTY passes on in one chunk. */
const LINES = Array.from({ length: 5000 }, (_, at) => `\tline ${at}\t日本 🙂 end`).with(0, "first");

test.concurrent("a paste with no brackets is one draft, whatever its line ends and its size", async () => {
  await using app = await startApp({ script: numbered });
  await using terminal = await openTerminal(app);
  const pastes = [
    ["say\r!touch x\r", "!touch x", "say\n!touch x"],
    ["all:\r\n\tmake\r\n", "␉make", "all:\n\tmake"],
    ["\x1b[31mred\x1b[0m\rlog\r", "  log", "red\nlog"],
    ["name\tvalue", "name␉value", "name\tvalue"],
    [LINES.join("\r"), "+5000 lines]", LINES.join("\n")],
  ];
  for (const [index, [pasted, shown, sent]] of pastes.entries()) {
    terminal.type(pasted);
    await terminal.until(shown);
    expect(app.model.requests).toHaveLength(index);
    terminal.press("enter");
    await untilSettled(terminal, `Reply ${index}.`);
    expect(app.model.requests[index].newText).toEndWith(sent);
  }
});

test.skipIf(lacks(Bun.which("tmux")))("in tmux a paste is one draft, and send-keys still sends", async () => {
  await using app = await startApp({ script: numbered, files: { "paste.txt": `${LINES.join("\n")}\n` } });
  const command = ["tmux", "-S", join(app.scratch, "tmux"), "-f", "/dev/null"];
  const tmux = (...args) => Bun.spawnSync([...command, ...args], { cwd: app.repo, env: app.env }).stdout.toString();
  const until = (wanted) => eventually(() => wanted.test(tmux("capture-pane", "-p")), 50);
  using _server = { [Symbol.dispose]: () => tmux("kill-server") };
  tmux("new-session", "-d", XAGENT);
  await until(/\bask\b/);
  tmux("load-buffer", "paste.txt", ";", "paste-buffer");
  await until(/\+5001 lines]/);
  expect(app.model.requests).toHaveLength(0);
  tmux("send-keys", "Enter");
  await until(/Reply 0\./);
  tmux("send-keys", "a typed line", "Enter");
  await until(/Reply 1\./);
  expect(app.model.requests[0].newText).toEndWith(LINES.join("\n"));
  expect(app.model.requests[1].newText).toEndWith("a typed line");
});
