/**
 * The person's pointer and keys. These listeners are on the window before any script of the page has run, so they hear
 * every event first and keep it from the page. Only events that a person caused count.
 */
import { cancelButton, card, dropButton, editor, saveButton } from "./editor.ts";
import {
  annotateButton,
  bar,
  browseButton,
  drop,
  edit,
  save,
  setMode,
  startInspector,
  state,
  stopEditing,
} from "./inspector.ts";
import { pinAt } from "./pins.ts";
import { parentOf } from "./selector.ts";
import { contains, elementAt, regionTarget } from "./target.ts";
import { host } from "./view.ts";

const DRAG_PIXELS = 6;
const POINTER_EVENTS = [
  "pointerdown",
  "pointermove",
  "pointerup",
  "pointerover",
  "mousedown",
  "mousemove",
  "mouseup",
  "mouseover",
  "click",
  "dblclick",
  "auxclick",
];
const TYPING_EVENTS = [
  "keyup",
  "keypress",
  "paste",
  "copy",
  "cut",
  "focusin",
  "focusout",
  "textInput",
  "compositionstart",
  "compositionupdate",
  "compositionend",
];

const EDITOR_BUTTONS = new Map<HTMLElement, () => void>([
  [saveButton, save],
  [cancelButton, stopEditing],
  [dropButton, drop],
]);

/** By position, since under a modal dialog of the page's our elements get no events of their own. */
const isOver = (element: HTMLElement, { clientX, clientY }: MouseEvent) =>
  !element.hidden && contains(element.getBoundingClientRect(), clientX, clientY);

function onPointer(event: MouseEvent) {
  const { clientX: x, clientY: y, type } = event;
  const isClick = type === "click" && event.detail > 0;
  const pinned = pinAt(x, y);
  const isOurs = !state.drag && (isOver(bar, event) || !!pinned);
  if (!state.editing && !state.isAnnotating && !isOurs) return;
  event.stopImmediatePropagation();
  if (editor.isOpen) {
    // A stray click must not take the focus from the words.
    if (!isOver(card, event)) event.preventDefault();
    if (isClick) [...EDITOR_BUTTONS].find(([button]) => isOver(button, event))?.[1]();
    return;
  }
  event.preventDefault();
  if (state.isSaving) return;
  if (!isOurs) return point(event);
  state.hovered = pinned?.target;
  if (!isClick) return;
  if (pinned?.target) edit(pinned.target, pinned.pin);
  else if (isOver(annotateButton, event) || isOver(browseButton, event)) setMode(isOver(annotateButton, event));
}

function point({ type, clientX: x, clientY: y, button }: MouseEvent) {
  if (type === "pointerdown" && button === 0) state.drag = { x, y };
  if (type === "pointermove") {
    state.hovered = { element: elementAt(x, y, host), region: null };
    if (state.drag && (state.drag.rect || Math.hypot(x - state.drag.x, y - state.drag.y) > DRAG_PIXELS)) {
      state.drag.rect = {
        x: Math.min(x, state.drag.x),
        y: Math.min(y, state.drag.y),
        width: Math.abs(x - state.drag.x),
        height: Math.abs(y - state.drag.y),
      };
    }
  }
  if (type !== "pointerup" || !state.drag) return;
  const { rect } = state.drag;
  state.drag = undefined;
  edit(rect ? regionTarget(rect, host) : { element: elementAt(x, y, host), region: null });
}

function onKey(event: KeyboardEvent) {
  if (editor.isOpen) event.stopImmediatePropagation();
  const act = actionOf(event);
  if (!act) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  act();
}

function actionOf({ key, code, altKey, shiftKey, isComposing }: KeyboardEvent): (() => void) | undefined {
  if (isComposing) return undefined;
  if (!editor.isOpen) {
    if (altKey && code === "KeyA") return () => setMode(!state.isAnnotating);
    return key === "Escape" && state.isAnnotating ? () => setMode(false) : undefined;
  }
  const button = editor.focusedButton;
  if (button && (key === "Enter" || key === " ")) return EDITOR_BUTTONS.get(button);
  return key === "Escape" ? stopEditing : key === "Enter" && !shiftKey ? save : undefined;
}

/** The layer lies over the page, so the wheel is handed to whatever would have scrolled. */
function onWheel(event: WheelEvent) {
  if (!state.isAnnotating || state.editing || event.ctrlKey) return;
  for (let at: Element | null = elementAt(event.clientX, event.clientY, host); at; at = parentOf(at)) {
    const { scrollLeft, scrollTop } = at;
    const canScroll = at.localName === "html" || /auto|scroll/.test(getComputedStyle(at).overflow);
    if (canScroll) at.scrollBy({ left: event.deltaX, top: event.deltaY, behavior: "instant" });
    if (at.scrollLeft !== scrollLeft || at.scrollTop !== scrollTop) return event.preventDefault();
  }
}

function listen<Heard extends Event>(types: string[], listener: (event: Heard) => void) {
  const fromPerson = (event: Event) => event.isTrusted && listener(event as Heard);
  for (const type of types) addEventListener(type, fromPerson, { capture: true, passive: false });
}

// One inspector serves the whole tab, and reaches into its frames.
if (window === window.top) {
  listen(POINTER_EVENTS, onPointer);
  listen(["keydown"], onKey);
  listen(["wheel"], onWheel);
  listen<InputEvent>(["beforeinput", "input"], (event) => editor.isOpen && editor.onInput(event));
  listen(["beforeinput", "input", ...TYPING_EVENTS], (event) => state.editing && event.stopImmediatePropagation());
  startInspector();
}
