import { expect, test } from "bun:test";
import { runCampaign } from "../campaigns/campaign.ts";
import { sufferFaults } from "../campaigns/faults.ts";
import { canMount } from "../campaigns/own-disk.ts";
import { lacks } from "../process.ts";

test.skipIf(lacks(canMount()))(
  "after provider faults, signals, a full disk or a read-only home, a run has its true code and its session goes on",
  async () => {
    const tally = await runCampaign(sufferFaults, 21);
    expect(Object.keys(tally)).toEqual(
      expect.arrayContaining([
        "retried",
        "used the proxy",
        "ended as aborted",
        "ended as owner_gone",
        "ended as finished",
      ]),
    );
  },
  300_000,
);
