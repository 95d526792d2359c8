/** Mistral's own validator judges what the executable sends. It needs no model, only `pip install mistral-common`. */
import { expect, test } from "bun:test";
import { startApp } from "../app.ts";
import { call, calls, say } from "../model-server/script.ts";

const PYTHON = process.env.XAGENT_LIVE_PYTHON ?? "python3";

/** Prints a line for each request that the rules of some tokenizer version refuse. Older versions take no images. */
const VALIDATE = `
import json, sys
from mistral_common.protocol.instruct.request import ChatCompletionRequest
from mistral_common.protocol.instruct.validator import ValidationMode, get_validator
from mistral_common.tokens.tokenizers.base import TokenizerVersion

for index, body in enumerate(json.load(sys.stdin)):
    for version in (TokenizerVersion.v7, TokenizerVersion.v11, TokenizerVersion.v13, TokenizerVersion.v15):
        try:
            request = ChatCompletionRequest.from_openai(body["messages"], body.get("tools"), model=body["model"])
            get_validator(version, ValidationMode.serving).validate_request(request)
        except Exception as error:
            print(index, version.value, error)
`;

function objectionsTo(bodies: unknown[]): string {
  const { success, stdout, stderr } = Bun.spawnSync([PYTHON, "-c", VALIDATE], {
    stdin: Buffer.from(JSON.stringify(bodies)),
  });
  if (!success) throw new Error(`${stderr}`);
  return stdout.toString();
}

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

const isInstalled = Bun.which(PYTHON) && Bun.spawnSync([PYTHON, "-c", "import mistral_common"]).success;
if (!isInstalled)
  test.skip("Mistral's validator: set XAGENT_LIVE_PYTHON to a Python that has mistral-common", () => {});

test.if(!!isInstalled)(
  "Mistral's validator accepts every request: after another model's calls, an image and an interrupt",
  async () => {
    const script = [
      call("read", { path: "a.txt" }),
      say("Read."),
      { ...calls(["read", { path: "pixel.png" }], ["read", { path: "missing" }]), text: "Looking." },
      call("bash", { command: "sleep 60" }),
      say("Back."),
    ];
    const files = { "a.txt": "alpha\n", "pixel.png": Buffer.from(PIXEL, "base64") };
    await using app = await startApp({ api: "chat", files, script });
    await app.run(["Read a.txt."]);
    const run = app.start(["--continue", "--auto", "--model", "lab/devstral-latest", "Look."]);
    await run.until("tool.started", ({ tool }) => tool === "bash");
    run.child.kill("SIGINT");
    await run.finished();
    expect((await app.run(["--continue", "Go on."])).result.text).toBe("Back.");

    const [, forAnother, ...forMistral] = app.model.requests.map(({ body }) => body);
    expect([forMistral.length, objectionsTo(forMistral)]).toEqual([3, ""]);
    // This shows that the validator can object.
    expect(objectionsTo([forAnother])).toContain("with a length of 9");
  },
);
