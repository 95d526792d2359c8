import { expect, test } from "bun:test";
import { rememberChoices } from "./approval-words.ts";

test("a host that is remembered with a command is said to reach unattended runs, where it does", () => {
  const subjects = ["command:make", "net:a.example", "net:b.example"];
  const [session, workspace] = rememberChoices({ action: {}, rememberable: true, subjects });
  expect(session).toEqual({
    remember: "session",
    label: "Allow this command and this host in this session",
    covers: "this exact command and any connection to this host",
  });
  expect(workspace.covers).toBe(`${session.covers}, which holds in unattended runs too`);
});
