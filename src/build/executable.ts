import { globSync } from "node:fs";
import { resolve } from "node:path";
import { constants } from "./constants.ts";
import { inlinePriceLists, PRICE_PACKAGE } from "./price-lists.ts";
import { run } from "./run.ts";
import { slimLibraries } from "./slim-libraries.ts";

/** A feature's worker is found by its name. */
const WORKERS = "src/features/**/*-worker.ts";
const SUITES = "dist/suites.bin";
const RIPGREP = "dist/ripgrep.bin";
/** The functions that a launch calls, in order. Kept together, they take fewer page faults. `npm run record-order` writes it. */
export const LAUNCH_ORDER = "src/build/launch.order";

/** Large parts of Bun that xagent never calls. Libraries look globals up by name, so the compiler cannot prove that. */
const UNUSED = `bundler fs-router html-rewriter http3 inspector json5 macros node-vm password plugin profiler redis s3
  secrets source-maps sql temporal test url-pattern webassembly xml`.split(/\s+/);

/** A platform, and the files of its own that go into its executable. */
export interface Platform {
  target: Bun.Build.CompileTarget;
  bun: string;
  ripgrep: string;
  shim: string;
}

const shimFor = ({ shim }: Platform): Bun.BunPlugin => ({
  name: "platform-shim",
  setup(build) {
    build.onResolve({ filter: /\/dist\/shim\.bin$/ }, () => ({ path: resolve(shim) }));
  },
});

/**
 * Machine code starts a third sooner than bytecode and needs less memory, but takes half a minute to compile. Bun makes
 * it only for the machine that it runs on, and xagent's tests have run it only on this platform.
 */
function compilesAhead(platform: Platform | undefined): boolean {
  const isProved = process.platform === "linux" && process.arch === "x64";
  return isProved && (platform?.target ?? "bun-linux-x64") === "bun-linux-x64";
}

/** By default, for this machine. Gives the path of every file that went in. */
export async function buildExecutable(
  outfile: string,
  { platform, isQuick, recordsOrder }: { platform?: Platform; isQuick?: boolean; recordsOrder?: boolean },
): Promise<string[]> {
  // The shipped suites are one archive, which is opened only for `xagent eval`.
  run(["env", "COPYFILE_DISABLE=1", "tar", "-czf", SUITES, "-C", "src/features/eval/suites", "."]);
  const ripgrep = platform?.ripgrep ?? `node_modules/@vscode/ripgrep-${process.platform}-${process.arch}/bin/rg`;
  await Bun.write(RIPGREP, Bun.zstdCompressSync(await Bun.file(ripgrep).bytes()));
  const { define, inputs } = await constants();
  const aot = !isQuick && compilesAhead(platform);
  const compile = {
    outfile,
    ...(platform && !aot && { target: platform.target, executablePath: platform.bun }),
    // Otherwise any cloned repository could run code in xagent or redirect its API key.
    autoloadDotenv: false,
    autoloadBunfig: false,
    disallowCodeGenerationFromStrings: "strict",
    // Leaves out Bun's own command line, so that BUN_BE_BUN cannot turn the executable into it, and a third of the size.
    // Bun's default locale is en-US whatever LANG says, and machine code needs no interpreter.
    trim: { remove: aot ? [...UNUSED, "interpreter"] : UNUSED, locales: ["en"] },
    // With bytecode, what runs once, at launch, is not worth the JIT's time. bin/xagent.ts restores the usual policy.
    ...(aot ? { aot, ...(recordsOrder ? { aotRecordOrder: true } : { aotOrder: LAUNCH_ORDER }) } : { jitPolicy: 8 }),
  };
  const { metafile } = await Bun.build({
    entrypoints: ["bin/xagent.ts", ...globSync(WORKERS).sort()],
    compile,
    minify: true,
    bytecode: !aot,
    format: "esm",
    // With splitting, an `await import()` that is never reached costs nothing.
    splitting: true,
    minChunkSize: 16_384,
    metafile: true,
    define,
    plugins: [slimLibraries, inlinePriceLists, ...(platform ? [shimFor(platform)] : [])],
  });
  return [PRICE_PACKAGE, ...inputs, ...Object.keys(metafile?.inputs ?? {})];
}
