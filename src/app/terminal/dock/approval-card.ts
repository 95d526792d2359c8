import { HOST_CHOICES, rememberedAs, titleOf } from "../../../protocol/approval-words.ts";
import type { Answer, Decision, RememberFor } from "../../../protocol/decisions.ts";
import { theme } from "../theme.ts";
import { actionLines } from "./action.ts";
import { MenuCard } from "./menu-card.ts";
import { Note } from "./note.ts";

export function approvalCard(decision: Decision<"approval">, answer: (answer: Answer) => void) {
  const { action, rememberable } = decision;
  const note = new Note("what to do instead");
  const remembering = (remember: RememberFor) => ({
    label: `Allow and remember for this ${remember}`,
    hint: `always allows ${rememberedAs(action)}`,
    choose: () => answer({ allow: true, remember }),
  });
  const forHosts = HOST_CHOICES.map(({ remember, label }) => ({
    label,
    hint: "also in unattended runs",
    choose: () => answer({ allow: true, remember }),
  }));
  return new MenuCard({
    title: titleOf(decision),
    color: action.effect === "outside" ? theme.red : theme.orange,
    body: (width) => actionLines(action, width),
    options: [
      { label: action.hosts ? "Allow once" : "Allow", choose: () => answer({ allow: true }) },
      ...(action.hosts ? forHosts : rememberable ? [remembering("session"), remembering("workspace")] : []),
      {
        label: "Deny",
        note,
        hint: "denies",
        choose: () => answer({ allow: false, note: note.text.trim() || undefined }),
      },
    ],
  });
}
