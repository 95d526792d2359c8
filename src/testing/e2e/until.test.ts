import { expect, test } from "bun:test";
import { startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";

test("a false claim of success is sent back, and the run finishes once the check passes", async () => {
  await using app = await startApp({
    script: [say("Done."), call("bash", { command: "touch ok" }), say("Now it is.")],
  });
  const { result } = await app.run(["--auto", "--until", "test -f ok", "go"]);
  expect(result).toMatchObject({ terminalCode: "finished", text: "Now it is." });
  expect(result.check).toEqual({ command: "test -f ok", passed: true, exitCode: 0, touched: [] });
});
