import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { secretsInNetrc, secretsInPairs, secretsInSettings } from "./find-secrets.ts";
import { Redactor } from "./redactor.ts";
import { isSecretVariable } from "./secret-names.ts";

function masked(file, text = file, find = secretsInPairs) {
  const redactor = new Redactor();
  redactor.learnSecrets(find(file));
  return redactor.maskOwn(text);
}

const words = (text) => text.trim().split(/\s+/);

test("a variable's name tells whether it is secret", () => {
  const secret = words(`AWS_SECRET_ACCESS_KEY AWS_ACCESS_KEY_ID AWS_SESSION_TOKEN NPM_TOKEN PGPASSWORD MYSQL_PWD DB_PASS
    STRIPE_KEY API_KEY_PROD SENTRY_DSN SLACK_WEBHOOK_URL GITHUB_PAT npm_config__authToken TF_VAR_db_password SSHPASS
    VAULT_SECRET_ID DOCKER_AUTH_CONFIG AZURE_STORAGE_CONNECTION_STRING SECRET_KEY_BASE BW_SESSION OP_SESSION_my`);
  const plain =
    words(`PATH PWD OLDPWD XAUTHORITY GIT_AUTHOR_NAME GIT_ASKPASS GIT_CONFIG_KEY_0 TOKENIZERS_PARALLELISM MAX_TOKENS
    PASSWORD_STORE_DIR KEYTIMEOUT NEXT_PUBLIC_MAP_KEY TOKEN_URL DATABASE_URL MONKEY BYPASS PYTHONPATH AUTH_MODE DESKTOP_SESSION`);
  expect([...secret, ...plain].filter((name) => isSecretVariable(name, "a-value"))).toEqual(secret);
});

test("a secret is masked as programs print it too", () => {
  const value = 'a"b\\c-7c1e&/';
  const printed = [
    JSON.stringify(value),
    Bun.inspect([value]).replace('\\"', '"'),
    `?key=${encodeURIComponent(value)}`,
  ];
  expect(masked(`DB_PASSWORD='${value}'`, printed.join(" "))).not.toContain("7c1e");
});

test.each([
  "API_KEY=«k3y-9f8e7d6c»",
  "export JWT_SECRET='«two words & a $sign»' # rotated",
  '\uFEFFDB_PASSWORD = "«sunshine»"\r\n',
  "DB_PASS=«hunter2» # old",
  "# OLD_TOKEN=«r3tired-t0ken»",
  "DATABASE_URL=postgres://app:«p%40ss»@db/app",
  "REDIS_URL=redis://:«tiger»@cache:6379",
  "RPC=https://node.example/v2/«a1b2c3d4e5f6g7h8i9j0k1»",
  "CALLBACK=https://x.example/?user=me&access_token=«t0k3n-t0k3n»",
  "DB=Server=db;User=sa;Password=«Tr0ub4dor»;",
  "MAILER=«0f3a9c71d2e84b560f3a9c71»",
  'PRIVATE_KEY="-----BEGIN KEY-----\n«MIIEvQIBADANBgkqhkiG9w0B»\n«AQEFAASCBKcwggSjAgEAAoIB»\n-----END KEY-----"',
  'TITLE="never closed\nAPI_TOKEN="«st1ll-f0und»"',
])("only the secret is masked in %j", (marked) => {
  expect(masked(marked.replace(/[«»]/g, ""))).toBe(marked.replace(/«.*?»/g, "[redacted]"));
});

test("settings are no secrets, and a password that is a word is masked only by its name", () => {
  const settings = `NODE_ENV=development PORT=3000 DEBUG=true HOST=localhost AUTH=disabled DB_PASSWORD=postgres SORT_KEY=created_at
    DATABASE_URL=postgres://app:app@localhost:5432/app API_KEY=your-api-key-here TOKEN=\${OTHER} SSH_KEY=~/.ssh/id_ed25519
    TOKEN_TTL=86400000 COMMIT_SHA=0f3a9c71d2e84b560f3a9c71 NEXT_PUBLIC_KEY=pk0f3a9c71d2e84b560f3a9c71 JWT_ALGORITHM=HS256x`;
  expect(secretsInPairs(words(settings).join("\n"))).toEqual([]);
  const source = "const weather = 'sunshine'; // session_token";
  expect(masked("PASSWORD=sunshine\nSECRET=session_token", source)).toBe(source);
});

test.each([
  "//registry.example/npm-public/:_authToken=«s3cret-value»",
  "[global]\nindex-url = https://me:«s3cret-value»@index.example/simple",
  "<server><username>me</username><password>«s3cret-value»</password></server>",
  "<property><name>Private-Token</name>\n<value>«s3cret-value»</value></property>",
  'npmScopes:\n  corp:\n    npmAuthToken: "«s3cret-value»"',
  '[install.scopes]\ncorp = { token = "«s3cret-value»", url = "https://x.example" }',
  'BUNDLE_GEMS__EXAMPLE: "me:«s3cret-value»"',
  '<add key="ClearTextPassword" value="«s3cret-value»" />',
  "nexusPassword=«s3cret-value»",
])("a package manager's secret is masked in %j", (marked) => {
  const text = marked.replace(/[«»]/g, "");
  expect(masked(text, text, secretsInSettings)).toBe(marked.replace(/«.*?»/g, "[redacted]"));
});

test("a .netrc gives each password", () => {
  const text = '# mine\nmachine a login me password 0ne-secret\ndefault\n login you\n password "tw0 secret"';
  expect(secretsInNetrc(text).map(({ value }) => value)).toEqual(["0ne-secret", "tw0 secret", "tw0%20secret"]);
});

test("a generated secret is found however it is quoted, and whatever stands around it", () => {
  const noise = fc.string({ unit: fc.constantFrom(..."A=\"'`# \\\n:"), maxLength: 30 });
  const secret = fc.stringMatching(/^[A-Z]\d[\w+/!@*-]{10,30}$/);
  const isFound = (before, value, quote, after) =>
    !masked(`${before}\nAPP_SECRET=${quote}${value}${quote}\n${after}`, `got ${value}`).includes(value);
  fc.assert(fc.property(noise, secret, fc.constantFrom("", '"', "'"), noise, isFound), { seed: 17, numRuns: 500 });
});
