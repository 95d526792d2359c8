/** A package registry on loopback for every language, made of static files. Each package prints or exports "hello". */
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

type Files = Record<string, string | Uint8Array>;

/** The person has the first, a command adds the second, and the person then the third. */
export const PACKAGES = ["greet", "extra", "later"];

/** What `command` leaves in ../out, when run in a folder with these files. */
function packed(command: string, files: Files): Buffer {
  const folder = mkdtempSync(join(tmpdir(), "xagent-pack-"));
  try {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, "in", name)), { recursive: true });
      writeFileSync(join(folder, "in", name), content, { mode: 0o755 });
    }
    const { success, stderr } = Bun.spawnSync(["sh", "-ec", command], { cwd: join(folder, "in") });
    if (!success) throw new Error(`${command}\n${stderr}`);
    return readFileSync(join(folder, "out"));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const tarball = (files: Files) => packed("tar czf ../out *", files);
const zip = (files: Files) =>
  packed(
    `python3 -c 'import sys, zipfile
with zipfile.ZipFile("../out", "w") as out:
  for name in sys.argv[1:]: out.write(name)' $(find * -type f)`,
    files,
  );

const TYPES: [RegExp, string][] = [
  [/\/$/, "text/html"],
  [/^\/npm\/[^.]+$/, "application/json"],
];

export function startRegistry() {
  const files = new Map<string, string | Uint8Array>();
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch({ url, headers }): Response {
      const [, scheme, token = ""] = /^(\w+ )?(.*)/.exec(headers.get("authorization") ?? "") ?? [];
      if (registry.password && !(scheme === "Basic " ? atob(token) : token).endsWith(registry.password))
        return new Response("", { status: 401, headers: { "www-authenticate": 'Basic realm="private"' } });
      const path = decodeURIComponent(new URL(url).pathname);
      const body = registry.isEmpty ? undefined : files.get(path.slice(1));
      const type = TYPES.find(([pattern]) => pattern.test(path))?.[1] ?? "application/octet-stream";
      return body === undefined
        ? new Response("", { status: 404 })
        : new Response(body, { headers: { "content-type": type } });
    },
  });
  const registry = {
    url: `http://127.0.0.1:${server.port}`,
    /** While this is set, nothing can be downloaded. */
    isEmpty: false,
    /** If set, each request must have it, as a token or a password. */
    password: "",
    add(more: Files) {
      for (const [path, body] of Object.entries(more)) files.set(path, body);
    },
    [Symbol.asyncDispose]: () => server.stop(true),
  };
  return registry;
}

const PUBLISHED = "2020-01-01T00:00:00.000Z";

export function npmPackage(url: string, name: string, bin = name): Files {
  const manifest = { name, version: "1.0.0", bin: { [bin]: `bin/${bin}.js` } };
  const archive = tarball({
    "package/package.json": JSON.stringify(manifest),
    "package/index.js": 'module.exports = "hello";',
    [`package/bin/${bin}.js`]: '#!/usr/bin/env node\nconsole.log("hello");',
  });
  const path = `npm/${name}/-/${name}-1.0.0.tgz`;
  const integrity = `sha512-${Bun.SHA512.hash(archive, "base64")}`;
  const version = {
    ...manifest,
    dist: { tarball: `${url}/${path}`, integrity, shasum: Bun.SHA1.hash(archive, "hex") },
  };
  const time = { created: PUBLISHED, modified: PUBLISHED, "1.0.0": PUBLISHED };
  return {
    [path]: archive,
    [`npm/${name}`]: JSON.stringify({ name, "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": version }, time }),
  };
}

export function pythonPackage(_url: string, name: string): Files {
  const [info, file] = [`${name}-1.0.dist-info`, `${name}-1.0-py3-none-any.whl`];
  const contents = {
    [`${name}.py`]: "def main(): print('hello')",
    [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: 1.0\n`,
    [`${info}/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    [`${info}/entry_points.txt`]: `[console_scripts]\n${name} = ${name}:main\n`,
  };
  const record = [...Object.keys(contents), `${info}/RECORD`].map((path) => `${path},,\n`).join("");
  const wheel = zip({ ...contents, [`${info}/RECORD`]: record });
  return {
    [`python/${name}/`]: `<!DOCTYPE html><a href="${file}#sha256=${Bun.SHA256.hash(wheel, "hex")}">${file}</a>`,
    [`python/${name}/${file}`]: wheel,
  };
}

export function crate(url: string, name: string): Files {
  const archive = tarball({
    [`${name}-1.0.0/Cargo.toml`]: `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"`,
    [`${name}-1.0.0/src/lib.rs`]: 'pub const WORD: &str = "hello";',
    [`${name}-1.0.0/src/main.rs`]: 'fn main() { println!("hello") }',
  });
  const cksum = Bun.SHA256.hash(archive, "hex");
  return {
    "cargo/config.json": JSON.stringify({ dl: `${url}/cargo/{crate}.crate` }),
    [`cargo/${name}.crate`]: archive,
    [`cargo/${name.slice(0, 2)}/${name.slice(2, 4)}/${name}`]: JSON.stringify({
      name,
      vers: "1.0.0",
      deps: [],
      cksum,
      features: {},
    }),
  };
}

export function goModule(_url: string, name: string): Files {
  const path = `example.test/${name}`;
  const manifest = `module ${path}\ngo 1.19\n`;
  return {
    [`go/${path}/@v/list`]: "v1.0.0\n",
    [`go/${path}/@v/v1.0.0.info`]: JSON.stringify({ Version: "v1.0.0", Time: PUBLISHED }),
    [`go/${path}/@v/v1.0.0.mod`]: manifest,
    [`go/${path}/@v/v1.0.0.zip`]: zip({
      [`${path}@v1.0.0/go.mod`]: manifest,
      [`${path}@v1.0.0/word/word.go`]: 'package word\nconst Word = "hello"',
      [`${path}@v1.0.0/main.go`]: 'package main\nfunc main() { println("hello") }',
    }),
  };
}

export const pom = (name: string, more = "") =>
  `<project><modelVersion>4.0.0</modelVersion><groupId>test</groupId><artifactId>${name}</artifactId><version>1.0</version>${more}</project>`;

/** A jar, and a parent whose name Maven prints, which takes no plugin. */
export function mavenArtifacts(_url: string, name: string): Files {
  const files = {
    [`maven/test/${name}/1.0/${name}-1.0.pom`]: pom(name),
    [`maven/test/${name}/1.0/${name}-1.0.jar`]: zip({ [`${name}.txt`]: "hello" }),
    [`maven/test/${name}-parent/1.0/${name}-parent-1.0.pom`]: pom(
      `${name}-parent`,
      "<packaging>pom</packaging><properties><word>hello</word></properties>",
    ),
  };
  const sums = Object.entries(files).map(([path, body]) => [`${path}.sha1`, Bun.SHA1.hash(body, "hex")]);
  return { ...files, ...Object.fromEntries(sums) };
}

export function gem(_url: string, name: string): Files {
  const archive = packed("gem build -q -o ../out the.gemspec", {
    "the.gemspec": `Gem::Specification.new("${name}", "1.0") { |s| s.summary = "-"; s.authors = ["-"]; s.files = ["lib/${name}.rb"]; s.executables = ["${name}"] }`,
    [`lib/${name}.rb`]: 'puts "hello"',
    [`bin/${name}`]: `#!/usr/bin/env ruby\nrequire "${name}"`,
  });
  const specification = `require "zlib"; require "rubygems/package"; File.binwrite("../out", Zlib.deflate(Marshal.dump(Gem::Package.new("gem").spec)))`;
  const everyName = `require "zlib"; File.binwrite("../out", Zlib.gzip(Marshal.dump(%w[${PACKAGES.join(" ")}].map { |n| [n, Gem::Version.new("1.0"), "ruby"] })))`;
  const ruby = (script: string) => packed("ruby script", { script, gem: archive });
  const index = ruby(everyName);
  return {
    [`gems/gems/${name}-1.0.gem`]: archive,
    [`gems/quick/Marshal.4.8/${name}-1.0.gemspec.rz`]: ruby(specification),
    ...Object.fromEntries(["", "latest_", "prerelease_"].map((kind) => [`gems/${kind}specs.4.8.gz`, index])),
  };
}
