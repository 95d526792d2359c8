/**
 * All that the terminal takes from pi-tui, whose API moves. Its own index would load Markdown and images before the
 * first frame, so each part comes from its file.
 */
export { Editor } from "@earendil-works/pi-tui/dist/components/editor.js";
export { Input } from "@earendil-works/pi-tui/dist/components/input.js";
export { ScrollView } from "@earendil-works/pi-tui/dist/components/scroll-view.js";
export { VStack } from "@earendil-works/pi-tui/dist/components/v-stack.js";
export { getKeybindings } from "@earendil-works/pi-tui/dist/keybindings.js";
export { isKeyRelease, isKeyRepeat, type KeyId, matchesKey, parseKey } from "@earendil-works/pi-tui/dist/keys.js";
export { ProcessTerminal } from "@earendil-works/pi-tui/dist/terminal.js";
export { setCapabilities } from "@earendil-works/pi-tui/dist/terminal-image.js";
export { type Component, CURSOR_MARKER, type TUI, type TuiMouseEvent } from "@earendil-works/pi-tui/dist/tui.js";
export { TuiAltScreen } from "@earendil-works/pi-tui/dist/tui-alt-screen.js";
export { sliceByColumn, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui/dist/utils.js";

/** A terminal marks where a paste starts and ends. */
export const isPaste = (data: string) => data.startsWith("\x1b[200~");
export const asPaste = (text: string) => `\x1b[200~${text}\x1b[201~`;
