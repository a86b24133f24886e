// Playing simulated time slowly, with a slider to go back and forth.

import { html } from "./dom.js";

const SLOWED = 25;

/** Return controls that call `seek` with times from 0 to `end`. They start playing, unless motion is unwelcome. */
export function player(end, seek) {
  const button = html("button", { class: "quiet" });
  const slider = html("input", { type: "range", min: 0, max: end, step: "any", "aria-label": "Simulated time" });
  const clock = html("span", { class: "muted" });
  const controls = html("div", { class: "player row" }, button, slider, clock);
  let frame = null;

  function moveTo(now) {
    slider.value = now;
    clock.textContent = `${Math.round(now)} ms`;
    seek(now);
  }

  function pause() {
    cancelAnimationFrame(frame);
    frame = null;
    button.textContent = "Play";
  }

  function play(from) {
    let began;
    button.textContent = "Pause";
    frame = requestAnimationFrame(function advance(time) {
      began ??= time;
      const now = Math.min(from + (time - began) / SLOWED, end);
      moveTo(now);
      if (now < end && controls.isConnected) frame = requestAnimationFrame(advance);
      else pause();
    });
  }

  button.addEventListener("click", () => (frame === null ? play(slider.valueAsNumber % end) : pause()));
  slider.addEventListener("input", () => {
    pause();
    moveTo(slider.valueAsNumber);
  });
  pause();
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) moveTo(end);
  else play(0);
  return controls;
}
