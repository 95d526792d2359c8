/** Real package managers, which reach only servers on loopback. */
import { expect, test } from "bun:test";
import { homedir } from "node:os";
import { join } from "node:path";
import { lacks } from "../../testing/process.ts";
import { findSandbox } from "../platform/find.ts";
import { makeTempFolder } from "../platform/temp-folder.ts";
import { ask } from "./hosts.ts";
import { MANAGERS } from "./managers.ts";

const RUSTUP_HOME = process.env.RUSTUP_HOME ?? join(homedir(), ".rustup");
const envOf = (HOME) => ({ HOME, RUSTUP_HOME, PATH: process.env.PATH });

async function askIn(home, name) {
  const manager = MANAGERS.find(({ programs }) => programs.includes(name));
  return ask(manager, Bun.which(name), { env: envOf(home), sandbox: await findSandbox({}), closed: [] });
}

test.skipIf(lacks(Bun.which("cargo")))("Cargo names its index, also once it has cached it", async () => {
  await using home = makeTempFolder();
  expect(await askIn(home.path, "cargo")).not.toBeEmpty();

  const libc = { name: "libc", vers: "1.0.0", deps: [], cksum: "0".repeat(64), features: {}, yanked: false };
  using index = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: ({ url }) => Response.json(url.endsWith("/config.json") ? { dl: url, api: url } : libc),
  });
  const settings = `source.crates-io.replace-with = "own"\nsource.own.registry = "sparse+${index.url}"`;
  await Bun.write(join(home.path, ".cargo/config.toml"), settings);
  expect(await askIn(home.path, "cargo")).toContain(index.url.href);

  const use = ["sh", "-c", "cargo new app && cd app && cargo add libc"];
  expect(await Bun.spawn(use, { cwd: home.path, env: envOf(home.path), stderr: "ignore" }).exited).toBe(0);
  expect(await askIn(home.path, "cargo")).toContain(index.url.href);
});

test.skipIf(lacks(Bun.which("cargo")))("Cargo is not asked through the proxy in its own settings", async () => {
  await using home = makeTempFolder();
  let connections = 0;
  const socket = { open: () => void connections++, data: (client) => void client.end() };
  using proxy = Bun.listen({ hostname: "127.0.0.1", port: 0, socket });
  await Bun.write(join(home.path, ".cargo/config.toml"), `http.proxy = "http://127.0.0.1:${proxy.port}"`);
  expect(await askIn(home.path, "cargo")).not.toBeEmpty();
  expect(connections).toBe(0);
});
