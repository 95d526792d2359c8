/** Entering things in a page. No password or card field is ever filled, however the keys would get there. */
import type { ElementHandle, Frame, KeyInput, Page } from "puppeteer-core";
import { isForeign } from "./outline.ts";

/** The part of an element that is read here. These functions run in the page. */
interface Field {
  localName: string;
  type?: string;
  isContentEditable?: boolean;
  readOnly?: boolean;
  disabled?: boolean;
  labels?: Iterable<{ textContent: string }> | null;
  ariaLabelledByElements?: { textContent: string }[] | null;
  options?: Iterable<{ label: string; value: string }>;
  shadowRoot?: { activeElement: Field | null } | null;
  getAttribute(name: string): string | null;
}
declare const document: { activeElement: Field };

const modelInfo = (element: ElementHandle) =>
  element.evaluate((field: Field) => ({
    tag: field.localName,
    type: field.type ?? "",
    isEditable:
      !!field.isContentEditable ||
      (["input", "textarea"].includes(field.localName) && !field.readOnly && !field.disabled),
    options: [...(field.options ?? [])].map(({ label, value }) => ({ label, value })),
    names: [
      ...["autocomplete", "name", "id", "placeholder", "aria-label", "title"].map(
        (name) => field.getAttribute(name) ?? "",
      ),
      ...[...(field.labels ?? [])].map((label) => label.textContent.slice(0, 80)),
      (field.ariaLabelledByElements ?? []).map((label) => label.textContent.slice(0, 80)).join(" "),
    ],
  }));

const SECRET_NAME =
  /\b(cc (number|num|csc|exp|name)|ccnum|pass(word|wd|phrase|code)|pwd|card ?(number|num|no|holder|expiry|code)|(credit|debit) ?card|cv[cv]2?|csc|security code)\b|^mm yy(yy)?$/;

/** `cardNumber`, `card_number` and "Card number" are one name. */
const isSecretField = (type: string, names: string[]) =>
  type === "password" ||
  names.some((name) =>
    SECRET_NAME.test(
      name
        .replace(/([a-z])([A-Z])/g, "$1 $2")
        .replace(/[\W_]+/g, " ")
        .toLowerCase(),
    ),
  );

function refuseSecret({ type, names }: { type: string; names: string[] }) {
  if (isSecretField(type, names))
    throw new Error("That is a password or card field, which the browser never fills. Leave it to the person.");
}

/** Where keys would go now, which a label or a script may have moved. */
async function focused(
  frame: Frame,
  origin = URL.parse(frame.url())?.origin,
): Promise<Awaited<ReturnType<typeof modelInfo>>> {
  const element = (await frame.evaluateHandle(() => {
    let active = document.activeElement;
    while (active.shadowRoot?.activeElement) active = active.shadowRoot.activeElement;
    return active;
  })) as unknown as ElementHandle;
  const inner = await element.contentFrame();
  if (!inner) return modelInfo(element);
  if (isForeign(inner.url(), origin))
    throw new Error("The focus is in a frame from another origin. Click outside it first.");
  return focused(inner, origin);
}

/** Inputs that take keys one segment at a time, and so have their value set. */
const PICKERS = ["date", "time", "datetime-local", "month", "week", "color", "range"];

export async function typeInto(page: Page, element: ElementHandle, text: string) {
  const { type, tag, ...target } = await modelInfo(element);
  refuseSecret({ type, ...target });
  if (type === "file") throw new Error("That field takes a file. Use upload.");
  if (tag === "select") throw new Error("That is a list. Use select.");
  if (PICKERS.includes(type)) return setValue(element, text);
  await element.focus();
  const field = await focused(page.mainFrame());
  refuseSecret(field);
  if (!field.isEditable || !target.isEditable)
    throw new Error("That element takes no text. Take a snapshot, and choose a textbox.");
  await page.keyboard.press("Control", { commands: ["selectAll"] });
  // As one piece, so that no tab or Enter in the text can move on to another field.
  await (text ? page.keyboard.sendCharacter(text) : page.keyboard.press("Backspace"));
}

async function setValue(element: ElementHandle, text: string) {
  const kept = await element.evaluate((input: EventTarget & { value: string }, value) => {
    // Through the prototype, since frameworks shadow the property to tell their own writes from a person's.
    Reflect.set(Object.getPrototypeOf(input), "value", value, input);
    for (const type of ["input", "change"]) input.dispatchEvent(new Event(type, { bubbles: true }));
    return input.value;
  }, text);
  if (text && !kept)
    throw new Error("The field did not take that. Use its value's format, such as 2030-01-31 or 14:30.");
}

export async function selectIn(element: ElementHandle, wanted: string) {
  const field = await modelInfo(element);
  refuseSecret(field);
  if (field.tag !== "select") throw new Error("That is no <select>. Click it, and then click an option.");
  const option =
    field.options.find(({ label }) => label === wanted) ?? field.options.find(({ value }) => value === wanted);
  if (!option) throw new Error("It has no such option. A snapshot lists them.");
  await element.select(option.value);
}

const LEAVES_A_FIELD_AS_IT_IS = /^(Shift\+)?(Tab|Escape|Enter)$/;
const KEY_NAMES: Record<string, string> = { ctrl: "Control", cmd: "Meta", esc: "Escape", return: "Enter" };

export async function pressKey(page: Page, chord: string) {
  const keys = chord
    .split(/\+(?=.)/)
    .map(
      (key) =>
        KEY_NAMES[key.toLowerCase()] ?? (key.length > 1 ? key.replace(/^./, (first) => first.toUpperCase()) : key),
    ) as KeyInput[];
  if (!LEAVES_A_FIELD_AS_IT_IS.test(keys.join("+"))) refuseSecret(await focused(page.mainFrame()));
  else if (keys.includes("Enter")) await focused(page.mainFrame());
  const down: KeyInput[] = [];
  try {
    for (const key of keys) down.push(await page.keyboard.down(key).then(() => key));
  } finally {
    for (const key of down.reverse()) await page.keyboard.up(key);
  }
}
