// Sending files to the server one at a time, with a line that says what became of each.

import { isPassing, request } from "./api.js";
import { button, fill, html, muted, problem } from "./dom.js";
import { count } from "./format.js";

const MOST_BYTES = 16_000_000;

export function fileList(memory) {
  const element = html("ul", { class: "files", "aria-live": "polite" });
  let queue = Promise.resolve();

  function add(files) {
    for (const file of files) {
      const line = html("li", {});
      element.prepend(line);
      follow(memory, file, line, (work) => (queue = queue.then(work)));
    }
    element.scrollIntoView({ block: "nearest" });
  }

  return { element, add };
}

function follow(memory, file, line, enqueue) {
  const say = (...parts) => fill(line, html("b", {}, file.name), parts);
  const call = (method, options, body) =>
    request(`files?${new URLSearchParams({ memory: memory.name, name: file.name, ...options })}`, { method, body });

  function act(doing, work) {
    say(muted(doing));
    enqueue(async () => {
      try {
        await work();
      } catch (error) {
        const replace = button("Replace it", () => store({ replace: true }), "link");
        const retry = button("Try again", () => act(doing, work), "link");
        if (error.code === "CONFLICT") say(muted(error.message), replace, button("Forget it", forget, "link"));
        else say(problem(error.message.replace(`${file.name}: `, "")), isPassing(error) && retry);
      }
      memory.changed();
    });
  }

  const forget = () =>
    act("Forgetting…", async () => {
      await call("DELETE");
      say(muted("Forgotten."));
    });

  const store = (options) =>
    act("Reading…", async () => {
      if (file.size > MOST_BYTES) throw new Error("It is over 16 MB. Use `pulsemem learn` for a file this large.");
      const content = await file.arrayBuffer().catch(() => {
        throw new Error("It cannot be opened. If it is a folder, drop the files in it.");
      });
      const { kind, count: stored, notes } = await call("PUT", options, content);
      const asSentences = () => store({ replace: true, as: "sentences" });
      say(
        muted(`Stored ${count(stored, kind === "records" ? "record" : "sentence")}. ${notes.join(" ")}`),
        kind === "records" && button("Store as sentences, to ask about", asSentences, "link"),
        button("Forget", forget, "link"),
      );
    });

  store({});
}
