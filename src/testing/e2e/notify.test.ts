import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { API_KEY, startApp } from "../app.ts";
import { checkNoProcessLeft } from "../campaigns/campaign.ts";
import { call, say } from "../model-server/script.ts";
import { eventually } from "../process.ts";
import { startHost } from "../rpc-host.ts";
import { openTerminal } from "../terminal.ts";

const WRITE = call("write", { path: "a.txt", content: "" });

function startWebhook(status = 200) {
  const posts = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      posts.push({ authorization: request.headers.get("authorization"), ...(await request.json()) });
      return new Response("", { status });
    },
  });
  return {
    posts,
    url: `http://me:pw@127.0.0.1:${server.port}/SECRET-TOPIC`,
    [Symbol.dispose]: () => server.stop(true),
  };
}

test.concurrent("a decision that waits and an unwatched end are posted, masked and as text", async () => {
  using hook = startWebhook();
  const script = [WRITE, say(`<!channel> \`\`\` used ${API_KEY} ${"x".repeat(500)}`)];
  await using app = await startApp({ script, config: { notify: { url: hook.url, afterSeconds: 0 } } });
  const { runId, sessionId } = JSON.parse(
    (await app.cli(["run", "--detach", "--attended", "--json", "Fix it."])).stdout,
  );
  expect(await eventually(() => hook.posts[0])).toMatchObject({
    authorization: `Basic ${btoa("me:pw")}`,
    event: "waiting",
    runId,
    title: "Xingular Agent needs you: repo",
    message: `Fix it.\nAllow write ${app.repo}/a.txt?\nxagent attach ${sessionId}`,
  });
  const [{ decisions }] = JSON.parse((await app.cli(["ps", "--json"])).stdout).runs;
  await app.cli(["rpc", "decisions", "answer", JSON.stringify({ decisionId: decisions[0].decisionId, allow: true })]);
  await checkNoProcessLeft(app);
  expect(hook.posts.map(({ event }) => event)).toEqual(["waiting", "ended"]);
  const { text, message } = hook.posts[1];
  expect(text).toMatch(
    /^```\nXingular Agent is done: repo\nFix it.\n&lt;!channel&gt; ''' used \[redacted\] x+…\nxagent attach \w+\n```$/,
  );
  expect(message.length).toBeLessThan(300);
});

test.concurrent("a run that its caller watches sends nothing, nor does a decision that is answered in time", async () => {
  using hook = startWebhook();
  await using app = await startApp({
    script: [WRITE, say("Done.")],
    config: { notify: { url: hook.url, afterSeconds: 600 } },
  });
  const host = startHost(app);
  const { runId } = await host.start({ attended: true });
  await host.call("decisions.answer", { decisionId: (await host.decision()).decisionId, allow: true });
  await host.call("runs.wait", { runId });
  await host.close();
  expect(hook.posts).toEqual([]);
});

test.concurrent("a command gets the words as data, and a stopped run's cause", async () => {
  await using app = await startApp({ script: [{ status: 400, message: "$(touch $HOME/ran)" }] });
  app.configure({ notify: { command: 'cat > ~/json; echo "$XAGENT_TITLE: $XAGENT_MESSAGE" > ~/words' } });
  await app.cli(["run", "--detach", "go"]);
  await checkNoProcessLeft(app);
  expect(app.sh("cat ~/words")).toMatch(/^Xingular Agent stopped \(provider_rejected\): repo: go\n.*\$\(touch/);
  expect([JSON.parse(app.sh("cat ~/json")).event, existsSync(`${app.env.HOME}/ran`)]).toEqual(["ended", false]);
});

test.concurrent("a webhook that fails harms no run, and its warning keeps the address secret", async () => {
  using hook = startWebhook(500);
  await using app = await startApp({
    script: [WRITE, say("Done.")],
    config: { notify: { url: hook.url, afterSeconds: 0 } },
  });
  const host = startHost(app);
  const { runId } = await host.start({ attended: true });
  const { code, text } = await eventually(() => host.of("notice")[0]);
  expect([code, text.includes("answered 500"), /SECRET-TOPIC|pw/.test(text)]).toEqual(["notify_failed", true, false]);
  await host.call("decisions.answer", { decisionId: (await host.decision()).decisionId, allow: true });
  expect((await host.call("runs.wait", { runId })).status).toBe("completed");
});

test.concurrent("a later slice outwaits its provider with a countdown, which Esc ends", async () => {
  const limited = { status: 429, headers: { "retry-after": "900" } };
  const script = [call("ls"), call("ls"), say("Half done."), limited];
  await using app = await startApp({ script, config: { limits: { toolCalls: 1, slices: 2 } } });
  await using terminal = await openTerminal(app, { args: ["Go."] });
  await terminal.until(/Waiting for the provider, retrying in 1[45]m/);
  terminal.press("escape");
  await terminal.untilGone("Waiting for the provider");
  const [{ terminalCode }] = JSON.parse((await app.cli(["runs", "--json"])).stdout).runs;
  expect(terminalCode).toBe("aborted");
});

test.concurrent("a plain run tells of its end only under nohup", async () => {
  using hook = startWebhook();
  await using app = await startApp({ script: () => say("Done."), config: { notify: { url: hook.url } } });
  await app.cli(["run", "Watched."]);
  await app.cli(["run", "Left."], { through: ["nohup"] });
  expect(hook.posts).toMatchObject([{ event: "ended", message: expect.stringContaining("Left.") }]);
});
