import { afterAll, expect, test } from "bun:test";
import { Services } from "../runtime/services.ts";
import { LEVELS, OLD_KERNELS } from "../testing/shell.ts";
import { findSandbox } from "./platform/find.ts";
import { unconfined } from "./platform/sandbox.ts";
import { makeTempFolder } from "./platform/temp-folder.ts";
import { MAC_TASKS, proveSandbox } from "./prove.ts";

const home = makeTempFolder();
afterAll(() => home[Symbol.asyncDispose]());

const servicesWith = (env) => new Services([], { PATH: process.env.PATH, XAGENT_HOME: home.path, ...env });

test.each([...LEVELS, ...OLD_KERNELS])("every probe holds at $name", async ({ level, abi }) => {
  const proof = await proveSandbox(servicesWith({ XAGENT_SANDBOX: level, XAGENT_LANDLOCK_ABI: String(abi) }));
  expect(proof).toMatchObject({ level, mechanism: expect.stringContaining(`ABI ${abi}`) });
  expect(proof.probes.filter(({ held }) => !held)).toEqual([]);
  // Two more where the machine has an address besides loopback.
  expect(proof.probes.length).toBeGreaterThanOrEqual(12);
  expect(proof.open.some((line) => line.includes("hidden folders can be listed"))).toBe(level === "reduced");
});

test.skipIf(LEVELS.length === 0)("a sandbox that only claims its level fails the probes", async () => {
  const services = servicesWith({});
  Object.assign(await findSandbox(services.env), { wrap: unconfined("").wrap });
  const { probes } = await proveSandbox(services);
  expect(probes.filter(({ held }) => held).map(({ name }) => name)).toEqual([
    "the workspace is writable",
    "loopback is reached",
  ]);
});

test.skipIf(LEVELS.length === 0)(
  "macOS's probes run where their programs are, and one that is refused fails",
  async () => {
    const refused = { name: "refused", scope: "read", needs: "true", text: "echo >made" };
    const { probes } = await proveSandbox(servicesWith({}), [...MAC_TASKS, refused]);
    expect(probes.slice(-2)).toEqual([
      { name: MAC_TASKS[0].name, held: true },
      { name: "refused", held: false },
    ]);
  },
);

test("with no sandbox there is a reason and nothing to prove", async () => {
  expect(await proveSandbox(servicesWith({ XAGENT_SANDBOX: "none" }))).toMatchObject({
    level: "none",
    probes: [],
    reason: "XAGENT_SANDBOX is set to none",
  });
});
