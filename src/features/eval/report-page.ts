/** A report as one page. It has no script and loads nothing, and every text in it is escaped. */

import { plain } from "../../ui/plain.ts";
import type { EvalReport, Trial } from "./schemas.ts";
import { armRows, caveats, headline, percent, verdict } from "./wording.ts";

const text = (words: string) => Bun.escapeHTML(plain(words));

const STYLE = `
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif;
  --pass: light-dark(#1a7f37, #56d364); --fail: light-dark(#c62828, #ff7b72); --dim: light-dark(#5c6370, #9aa2ae) }
body { max-width: 64rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.5rem; margin: 0 } h2 { font-size: 1.1rem; margin: 2rem 0 .5rem } h3 { font-size: .85rem; margin: 1rem 0 .2rem }
.dim, thead, .provider_failure, .error { color: var(--dim) } .pass { color: var(--pass) } .fail { color: var(--fail) }
.wide { overflow-x: auto } table { border-collapse: collapse } thead { font-size: .8rem }
th, td { text-align: left; padding: .3rem 1rem .3rem 0; border-bottom: 1px solid #8884 }
.figures td:not(:last-child) { white-space: nowrap } td a { text-decoration: none; font-weight: bold; padding: .2rem .3rem }
svg { width: 100%; max-width: 44rem; font-size: 13px; fill: currentColor }
.rule { stroke: #8884 } .range { stroke: #e8803a; stroke-width: 3 } circle { fill: #e8803a }
article { display: none; position: fixed; inset: 0; overflow: auto; background: Canvas; padding: 1rem max(1rem, 50vw - 31rem) }
article:target { display: block }
pre { font: .8rem/1.45 ui-monospace, monospace; margin: 0; padding: .6rem; background: #8881; white-space: pre-wrap; overflow-wrap: anywhere }
`;

const MARKS = { pass: "✓", fail: "✗", provider_failure: "!", error: "?" };

function chart({ arms }: EvalReport): string {
  const [ROW, LEFT, WIDTH] = [44, 20, 640];
  const x = (rate: number) => LEFT + rate * WIDTH;
  const bottom = arms.length * ROW + 8;
  const rules = [0, 0.25, 0.5, 0.75, 1].map(
    (rate) => `<line class="rule" x1="${x(rate)}" x2="${x(rate)}" y2="${bottom}"/>
<text x="${x(rate)}" y="${bottom + 16}" text-anchor="middle">${percent(rate)}</text>`,
  );
  const rows = arms.map(({ label, passRate, interval }, row) => {
    const y = row * ROW + 32;
    const name = `<text x="${LEFT + 6}" y="${y - 12}">${text(label)}: ${passRate === null ? "no result" : percent(passRate)}</text>`;
    if (passRate === null) return name;
    const [low = 0, high = 1] = interval ?? [];
    return `${name}<line class="range" x1="${x(low)}" x2="${x(high)}" y1="${y}" y2="${y}"/><circle cx="${x(passRate)}" cy="${y}" r="6"/>`;
  });
  return `<svg viewBox="0 0 ${WIDTH + 2 * LEFT} ${bottom + 24}" role="img" aria-label="Pass rates with 95% intervals">${[...rules, ...rows].join("\n")}</svg>`;
}

/** Its cells are markup. */
function table([heading = [], ...rows]: string[][], kind: string): string {
  const row = (tag: string, cells: string[]) => `<tr>${cells.map((cell) => `<${tag}>${cell}</${tag}>`).join("")}</tr>`;
  const body = rows.map((cells) => row("td", cells)).join("\n");
  return `<div class="wide"><table class="${kind}"><thead>${row("th", heading)}</thead>\n${body}</table></div>`;
}

function grid({ tasks, arms, trials }: EvalReport): string {
  const byCell = Map.groupBy(trials.entries(), ([, { task, arm }]) => JSON.stringify([task, arm]));
  const link = ([place, { outcome, trial }]: [number, Trial]) =>
    `<a class="${outcome}" href="#trial-${place}" title="Trial ${trial}: ${outcome}">${MARKS[outcome]}</a>`;
  const cell = (task: string, arm: string) => (byCell.get(JSON.stringify([task, arm])) ?? []).map(link).join("");
  const rows = tasks.map((task) => [text(task), ...arms.map(({ label }) => cell(task, label))]);
  return table([["TASK", ...arms.map(({ label }) => text(label))], ...rows], "grid");
}

function trialView({ task, arm, trial, outcome, terminalCode, runId, output, trajectory = [] }: Trial, place: number) {
  const wasChecked = outcome === "pass" || outcome === "fail";
  const sections = [
    { heading: wasChecked ? "The check's output" : "Why there was no check", text: output },
    ...trajectory,
  ];
  return `<article id="trial-${place}"><a href="#tasks">← All tasks</a>
<h2>${text(`${task} · ${arm} · trial ${trial}`)}: <span class="${outcome}">${outcome.replace("_", " ")}</span></h2>
<p class="dim">${text([terminalCode, runId].filter(Boolean).join(" · "))}</p>
${sections.map((section) => (section.text ? `<h3>${text(section.heading)}</h3><pre>\n${text(section.text)}</pre>` : "")).join("\n")}
</article>`;
}

export const reportPage = (report: EvalReport) => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
<title>Evaluation: ${text(report.suite.name)}</title>
<style>${STYLE}</style>
<h1>Evaluation: ${text(report.suite.name)}</h1>
<p class="dim">${text(headline(report))}</p>
${[...report.differences.map(verdict), ...caveats(report)].map((line) => `<p>${text(line)}</p>`).join("\n")}
<h2>Pass rate, with its 95% interval</h2>
${chart(report)}
${table(
  armRows(report).map((row) => row.map(text)),
  "figures",
)}
<h2 id="tasks">Tasks</h2>
<p class="dim">✓ passed, ✗ failed, ! the provider failed, ? an error. Each opens its trajectory.</p>
${grid(report)}
${report.trials.map(trialView).join("\n")}
`;
