import { describe, expect, test } from "bun:test";
import { startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";
import { startHost } from "../rpc-host.ts";
import { LEVELS, startShell } from "../shell.ts";
import { useTools } from "../use-tools.ts";

/** It looks like no known kind of key, so only knowing it can get it masked. */
const SECRET = "dummy-7c1e-value";
const ENV = `PORT=3000\nNODE_ENV=development\nAPI_TOKEN=${SECRET}\nDB_PASSWORD=sunshine\n`;
const MASKED = ENV.replace(SECRET, "[redacted]").replace("sunshine", "[redacted]");
const bash = (command) => ["bash", { command }];

/** All that the model was sent, and the store. Undo's copies are apart, in snapshots.db. */
const sentAndStored = (app) =>
  app.model.requests.map(({ raw }) => raw).join() + app.sh("cat ../home/.xagent/state/xagent.db*");

test("secret variables are withheld unless passEnv or a grant names them, and the model is told their names", async () => {
  const names = ["AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "TEST_TOKEN", "CI_A_SECRET", "STAGING_TOKEN"];
  const env = Object.fromEntries(names.map((name, at) => [name, `${SECRET}-${at}`]));
  const sandbox = { passEnv: ["TEST_TOKEN", "CI_*", "ANTHROPIC_*"], grants: { staging: { env: ["STAGING_TOKEN"] } } };
  const DATABASE_URL = `postgres://app:${SECRET}@localhost/app`;
  await using app = await startApp({ env: { ...env, DATABASE_URL }, config: { sandbox } });
  const command = `env | grep -E '^(${names.join("|")}|ANTHROPIC_API_KEY|DATABASE_URL)=' | sort`;
  const [plain, granted] = await useTools(
    app,
    [bash(command), ["bash", { command, grants: ["staging"] }]],
    ["--auto", "--allow", "staging"],
  );
  expect(plain.text).toBe(
    "CI_A_SECRET=[redacted]\nDATABASE_URL=postgres://app:[redacted]@localhost/app\nTEST_TOKEN=[redacted]\n",
  );
  expect(granted.text).toContain("STAGING_TOKEN=[redacted]");
  expect(app.model.requests[0].raw).toContain(": AWS_SECRET_ACCESS_KEY, PGPASSWORD, STAGING_TOKEN.");
  expect(sentAndStored(app)).not.toContain(SECRET);
});

test("a .env file serves commands, and its secrets reach neither the model nor the store", async () => {
  const source = 'const mode = "development", port = 3000, weather = "sunshine", key = "from-the-s4mple";\n';
  await using app = await startApp({ files: { ".gitignore": ".env*", "a.js": source } });
  const sample = "SESSION_SECRET=from-the-s4mple\nCOPIED_TOKEN=dummy-7c1e0f3a9c71d2e84b560f3a\n";
  app.write({
    ".env": `${ENV}${sample}`,
    ".env.example": sample,
    "apps/web/.env.local": "STRIPE_KEY=dummy-7c1e-nested\n",
    "long.txt": `${"x".repeat(290)}${SECRET}\n`,
  });
  const results = await useTools(app, [
    bash(`. ./.env; echo "$API_TOKEN \${#API_TOKEN}"`),
    ["read", { path: "a.js" }],
    bash("grep -rh STRIPE apps; cat .env"),
    ["read", { path: ".env" }],
    ["read", { path: ".env", offset: 3, column: 12 }],
    ["grep", { pattern: "TOKEN|STRIPE|xxx", include_ignored: true }],
    ["edit", { path: ".env", old_string: "PORT=3000", new_string: "PORT=4000" }],
    bash("printf 'NEW_SECRET=dummy-%s-made\\n' 7c1e >>.env.test; cat .env.test"),
    () => app.write({ ".env": "API_TOKEN=dummy-7c1e-rotated\n" }),
    bash("cat .e*v"),
  ]);
  expect(results.filter(({ isError }) => isError)).toEqual([]);
  expect(results[0].text).toBe(`[redacted] ${SECRET.length}\n`);
  expect(results[1].text).toBe(`1\t${source.trim()}`);
  expect(results[2].text).toStartWith(`STRIPE_KEY=[redacted]\n${MASKED}`);
  app.model.play([say("Seen.")]);
  await app.run(["--attach", "apps/web/.env.local", "Look."]);
  expect(app.model.requests.at(-1).newText).toContain("STRIPE_KEY=[redacted]");
  expect(sentAndStored(app).match(/.{0,30}(y-7c1e|=sunshine).{0,10}/g)).toBeNull();
});

test.each(LEVELS)(
  "at $name, a .env file that a script or a job makes is masked, though no call names it",
  async (setup) => {
    const files = {
      "set-up.sh": 'mkdir $1; echo "NEW_TOKEN=dummy-$((7))c1e-$1" > $1/draft; $2 $1/draft $1/.env; cat $1/.env',
    };
    await using app = await startShell(setup, { files });
    const { results } = await app.play([
      "sh set-up.sh api cp",
      { command: "until [ -e go ]; do sleep 0.05; done; sh set-up.sh web mv", background: true },
      () => {
        app.write({ go: "" });
        return call("job", { id: "job-1", action: "wait" });
      },
    ]);
    expect([results[0].text, results[2].text]).toEqual(Array(2).fill(expect.stringContaining("NEW_TOKEN=[redacted]")));
    expect(sentAndStored(app)).not.toContain("y-7c1e");
  },
);

test.each(["anthropic", "responses"])("with %s, no change puts a mask in place of a secret", async (api) => {
  const files = { ".env": ENV, "key.js": `const key = "${SECRET}";\n` };
  await using app = await startApp({ api, files });
  const patch = (text) => ["apply_patch", { patch: `*** Begin Patch\n${text}\n*** End Patch` }];
  const added = MASKED.trim().replace(/^/gm, "+");
  const [attempts, fine] =
    api === "responses"
      ? [
          [
            patch("*** Update File: .env\n@@\n-API_TOKEN=[redacted]\n+TOKEN=[redacted]"),
            patch(`*** Delete File: .env\n*** Add File: .env\n${added}`),
            patch(`*** Add File: copy.txt\n${added}`),
          ],
          [
            patch("*** Update File: .env\n@@\n-PORT=3000\n+PORT=4000"),
            patch("*** Add File: doc.md\n+Logs say [redacted]."),
          ],
        ]
      : [
          [
            ["write", { path: ".env", content: `${MASKED}MORE=1\n` }],
            ["write", { path: ".env.local", content: "OTHER=[redacted]\n" }],
            ["write", { path: "moved.js", content: 'const key = "[redacted]";\n' }],
            ["edit", { path: ".env", old_string: "API_TOKEN=[redacted]", new_string: "TOKEN=[redacted]" }],
            ["edit", { path: ".env", old_string: "API_TOKEN=", new_string: "API_TOKEN=[redacted]\nOLD=" }],
            bash(`cat > .env <<EOF\n${MASKED}EOF`),
          ],
          [
            ["edit", { path: ".env", old_string: "3000", new_string: "4000" }],
            ["write", { path: "doc.md", content: "Logs say [redacted].\n" }],
          ],
        ];
  const results = await useTools(app, [["read", { path: ".env" }], ["read", { path: "key.js" }], ...attempts, ...fine]);
  expect(results.slice(2, -2)).toMatchObject(
    attempts.map(() => ({ isError: true, text: expect.stringContaining("cannot see") })),
  );
  expect(app.sh("git status --porcelain")).toBe(" M .env\n?? doc.md\n");
  expect(app.read(".env")).toBe(ENV.replace("3000", "4000"));
});

test("an approval holds no secret of the file, and a .env file cannot mask part of a command in one", async () => {
  const script = [
    call("bash", { command: "echo hello; touch made-1" }),
    call("edit", { path: ".env", old_string: "3000", new_string: "4000" }),
  ];
  await using app = await startApp({ files: { ".env": `${ENV}X_TOKEN="hello; touch made-1"\n` }, script });
  const host = startHost(app);
  await host.start({ attended: true });
  expect((await host.decision()).action.diff).toContain("API_TOKEN=[redacted]");
  expect(host.of("tool.completed")).toMatchObject([{ text: expect.stringContaining("spells out a secret") }]);
  expect(sentAndStored(app)).not.toContain(SECRET);
});

describe.each(LEVELS)("at $name", (setup) => {
  test("a package manager gets its own credentials, masked, and other commands do not", async () => {
    const files = {
      "../home/.npmrc": `//a.example/:_authToken=${SECRET}-npm\n//b.example/:_authToken=\${NPM_TOKEN}\n`,
      "../home/.config/pip/pip.conf": "[global]\nindex-url = https://index.example/simple\n",
      "../home/.netrc": `machine index.example login me password ${SECRET}-pip\nmachine other.example login me password ${SECRET}-other\n`,
      "../home/.cargo/credentials.toml": `[registry]\ntoken = "${SECRET}-publish"\n[registries.our-own]\ntoken = "${SECRET}-cargo"\n`,
      "../home/.nuget/NuGet/NuGet.Config": `<add key="ClearTextPassword" value="${SECRET}-nuget" />\n`,
      ".npmrc": `//c.example/:_authToken=\${DEPLOY_TOKEN}\n`,
      "../show": `cat ~/.npmrc ~/.nuget/NuGet/* ~/.netrc $NETRC ~/.cargo/credentials.toml 2>&-; env | grep _TOKEN= | sort`,
    };
    const env = { NPM_TOKEN: `${SECRET}-variable`, DEPLOY_TOKEN: `${SECRET}-deploy` };
    await using app = await startShell(setup, { files, env });
    // Stand-ins, which show what the real tool could read. The real ones are in testing/tools.
    const as = (program) => `function ${program}() { . ../show; }\n${program}`;
    const { results } = await app.play(
      [
        as("other"),
        as("npm"),
        as("pip"),
        as("cargo"),
        as("dotnet"),
        { command: as("other"), grants: ["registries"] },
        () => call("read", { path: "~/.npmrc" }),
      ],
      { flags: ["--auto", "--allow", "registries"] },
    );
    const [other, npm, pip, cargo, dotnet, granted] = results.map(({ text }) => text.replace(/^\[The sandbox.*/m, ""));
    expect(other).toBe("");
    expect(npm).toBe(
      `//a.example/:_authToken=[redacted]\n//b.example/:_authToken=\${NPM_TOKEN}\nNPM_TOKEN=[redacted]\n`,
    );
    expect(pip).toBe("machine index.example login me password [redacted]\n");
    expect(cargo).toBe("CARGO_REGISTRIES_OUR_OWN_TOKEN=[redacted]\n");
    expect(dotnet).toBe('<add key="ClearTextPassword" value="[redacted]" />\n');
    expect(granted).toMatch(/a\.example.*other\.example.*NPM_TOKEN=/s);
    expect(results[6].refused).toBe("outside_workspace");
    expect(sentAndStored(app)).not.toContain(SECRET);

    expect(app.sh("ls ~/.xagent/cache/*/cargo 2>&1 || true")).not.toContain("credentials");

    app.configure({ sandbox: { hide: ["~/.npmrc"], writable: ["~/.cargo"] } });
    const [hidden, inPlace] = (await app.play([as("npm"), as("cargo")])).results;
    expect(hidden.text).not.toMatch(/a\.example|our-own/);
    expect(inPlace.text).toContain('[registries.our-own]\ntoken = "[redacted]"');
  });
});
