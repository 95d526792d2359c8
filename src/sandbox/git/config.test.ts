import { expect, test } from "bun:test";
import { diceFor, mutate } from "../../testing/campaigns/fuzz/mutate.ts";
import { guardedChanges, parseGitConfig, settingName } from "./config.ts";

const BASE = `[core]\n\tbare = false\n\tpager = less\n[remote "origin"]\n\turl = ../a\n[submodule "s"]\n\turl = ../s\n`;
const NOTHING = { isAddedByCommand: () => false, isCheckout: () => false };
const changes = (after, allowances = {}) =>
  guardedChanges(parseGitConfig(BASE), parseGitConfig(after), { ...NOTHING, ...allowances });

test("whatever is read at all is read as git reads it", () => {
  const examples = [BASE, '[a "b\\"c"] k = "x ;y" z # note\n[A.B]\nflag\nlong = one\\\n two\\n\r\n; end'];
  const words = ["[core]", "\\\n", '"', "#", ";", "=", " ", "]", "[", "fsmonitor = x\n", "\r", "."];
  let read = 0;
  for (let seed = 1; seed <= 600; seed++) {
    const text = mutate(diceFor(seed), examples, words).toWellFormed();
    const settings = parseGitConfig(text);
    if (!settings) continue;
    read++;
    const git = Bun.spawnSync(["git", "config", "--file", "-", "--list", "-z"], { stdin: Buffer.from(text) });
    const listed = settings
      .map((each) => `${settingName(each)}${each.value === null ? "" : `\n${each.value}`}\0`)
      .join("");
    // Before 2.45 git turns each blank inside a value into a space.
    const blanks = (list) => list.replace(/[\t\r]/g, " ");
    expect([seed, blanks(git.stdout.toString()), git.exitCode]).toEqual([seed, blanks(listed), 0]);
  }
  expect(read).toBeGreaterThan(100);
});

test.each([
  '[branch "fix/it"]\nremote = origin\nmerge = refs/heads/fix/it',
  '[remote "fork"]\nurl = git@example.invalid:me/a.git\nfetch = +refs/heads/*:refs/remotes/fork/*',
  '[remote "six"]\nurl = ssh://[::1]/a',
  '[submodule "new"]\nurl = https://example.invalid/new\nactive = true\nupdate = rebase',
  "[user]\nemail = bot@example.invalid\n[pull]\nrebase = true",
])("a command may add %j", (more) => expect(changes(BASE + more)).toEqual([]));

test.each([
  ["[core]\nfsmonitor = x", "core.fsmonitor"],
  ["[CORE] HooksPath = x", "core.hookspath"],
  ["[core]\nworktree = /", "core.worktree"],
  ["[core]\npager = less", "core.pager"],
  ["[alias]\nx = !y", "alias.x"],
  ["[include]\npath = x", "include.path"],
  ['[filter "f"]\nclean = x', "filter.f.clean"],
  ['[remote "origin"]\nurl = ../b', "remote.origin.url"],
  ["[remote.ORIGIN]\npushurl = ../b", "remote.origin.pushurl"],
  ['[remote "new"]\nurl = ext::sh', "remote.new.url"],
  ['[remote "new"]\nurl = helper://x', "remote.new.url"],
  ['[remote "new"]\nuploadpack = x', "remote.new.uploadpack"],
  ['[remote "https://example.invalid/a"]\nurl = ../b', "remote.https://example.invalid/a.url"],
  ["[remote]\npushDefault = new", "remote.pushdefault"],
  ['[branch "main"]\nremote = ../b', "branch.main.remote"],
  ['[branch "main"]\nmergeOptions = -sx', "branch.main.mergeoptions"],
  ['[submodule "s"]\nupdate = !x', "submodule.s.update"],
  ['[url "b"]\ninsteadOf = a', "url.b.insteadof"],
  ["[unheard]\nof = x", "unheard.of"],
])("a command may not add %j", (more, name) => expect(changes(BASE + more)).toContain(name));

test("a remote can be moved or removed only if a command added it, and a submodule can be dropped", () => {
  const without = BASE.replace("\turl = ../a\n", "");
  expect(changes(without)).toEqual(["remote.origin.url"]);
  expect(changes(without, { isAddedByCommand: () => true })).toEqual([]);
  expect(changes(BASE.replace("\turl = ../s\n", ""))).toEqual([]);
  expect(changes(BASE.replace("../s", "../t"))).toEqual(["submodule.s.url"]);
});
