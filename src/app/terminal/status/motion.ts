/** Whatever moves asks for the next frame as it is drawn. So with nothing moving in sight, no timer runs. */
import type { TUI } from "../tui/index.ts";

const FRAME_MS = 90;

let isAsked = false;

/** Returns the number of this frame. */
export function animate(tui: TUI): number {
  const draw = () => {
    isAsked = false;
    tui.requestRender();
  };
  if (!isAsked) setTimeout(draw, FRAME_MS);
  isAsked = true;
  return Math.floor(performance.now() / FRAME_MS);
}
