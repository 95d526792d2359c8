/** Each tool installs from a registry that wants a password, kept where people keep it. */
import { crate } from "./registry.ts";
import { STORIES } from "./stories.ts";
import type { Story } from "./story.ts";

const password = "dummy-5e2a-password";

/** The tool's usual story, with other settings. The command then prints them. */
function privately(name: string, files: Record<string, string>, command: string, more: Partial<Story> = {}): Story {
  const usual = STORIES[name];
  if (!usual) throw new Error(`There is no story of ${name}.`);
  const { needs, publish, env } = usual;
  const paths = Object.keys(files).join(" ");
  const work = [`${command} && { grep -sh "" ${paths}; env | grep TOKEN; true; }`];
  return { needs, publish, env, password, files: { ...usual.files, ...files }, work, ...more };
}

const npmrc = (token: string) => ({
  "../home/.npmrc": `registry=REGISTRY/npm/\naudit=false\n//ADDRESS/npm/:_authToken=${token}`,
});
const NETRC = { "../home/.netrc": `machine 127.0.0.1 login me password ${password}` };
const REQUIRE = `node -p 'require("extra")'`;
const PIP = "pip install --target lib extra && PYTHONPATH=lib lib/bin/extra";

export const PRIVATE_STORIES: Record<string, Story> = {
  "private npm": privately("npm", npmrc(password), `npm install extra && ${REQUIRE}`),
  "private npm, by a variable": privately("npm", npmrc(`\${NPM_TOKEN}`), `npm install extra && ${REQUIRE}`, {
    env: { NPM_TOKEN: password },
  }),
  "private pnpm": privately("npm", npmrc(password), `pnpm add extra && ${REQUIRE}`, { needs: ["pnpm"] }),
  "private pip": privately(
    "pip",
    { "../home/.config/pip/pip.conf": `[global]\nindex-url = http://me:${password}@ADDRESS/python/` },
    PIP,
  ),
  "private pip, by .netrc": privately("pip", NETRC, PIP),
  "private uv, by .netrc": privately("uv", NETRC, "uvx extra"),
  "private Maven": privately(
    "Maven",
    {
      "../home/.m2/settings.xml": `<settings><servers><server><id>own</id><username>me</username><password>${password}</password></server></servers>
<mirrors><mirror><id>own</id><mirrorOf>*</mirrorOf><url>REGISTRY/maven</url></mirror></mirrors></settings>`,
    },
    "mvn -B validate",
  ),
  "private Gradle": privately(
    "Gradle",
    {
      "../home/.gradle/gradle.properties": `mirror=REGISTRY/maven\norg.gradle.daemon=false\nmavenUsername=me\nmavenPassword=${password}`,
    },
    "sed -i 's/url = mirror;/& credentials(PasswordCredentials);/' build.gradle; gradle run -Plibrary=extra",
  ),
  "private Bundler": privately(
    "Bundler",
    { "../home/.bundle/config": `---\nBUNDLE_127__0__0__1: "me:${password}"\n` },
    "bundle install && bundle exec ruby -r greet -e 1",
  ),
  "private Cargo": privately(
    "Cargo",
    {
      "../home/.cargo/config.toml": `[source.crates-io]\nreplace-with = "own"\n[registries.own]\nindex = "sparse+REGISTRY/cargo/"\ncredential-provider = "cargo:token"`,
      "../home/.cargo/credentials.toml": `[registries.own]\ntoken = "${password}"`,
    },
    "cargo run",
    {
      publish: (url, name) => ({
        ...crate(url, name),
        "cargo/config.json": JSON.stringify({ dl: `${url}/cargo/{crate}.crate`, "auth-required": true }),
      }),
    },
  ),
};
