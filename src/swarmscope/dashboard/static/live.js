// Keeps a page current without a reload, and sends its forms as JSON. The server renders and escapes all text.
"use strict";

const shown = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.outerHTML]));

function notify(text) {
  const notice = document.getElementById("notice");
  notice.textContent = text;
  notice.hidden = !text;
}

function inUse(part) {
  const typing = [...part.querySelectorAll("input[type=text]")].some((input) => input.value);
  const selection = getSelection();
  return typing || part.querySelector("input:focus, select:focus") || (!selection.isCollapsed && part.contains(selection.anchorNode));
}

async function refresh() {
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(10000) });
    if (!response.ok && response.status !== 404) throw new Error(response.statusText);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const [id, html] of shown) {
      const part = fresh.getElementById(id);
      const current = document.getElementById(id);
      if (part && part.outerHTML !== html && !inUse(current)) {
        shown.set(id, part.outerHTML);
        for (const open of current.querySelectorAll("details[open]")) fresh.getElementById(open.id)?.setAttribute("open", "");
        current.replaceWith(part);
      }
    }
    document.body.classList.remove("stale");
  } catch {
    document.body.classList.add("stale");
  }
}

// Enter in a note must not press the first button, which approves.
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("input[type=text]")) event.preventDefault();
});

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  const body = JSON.stringify(Object.fromEntries(new FormData(form, event.submitter)));
  try {
    const response = await fetch("/api/decisions", { method: "POST", headers: { "Content-Type": "application/json" }, body });
    notify(response.ok ? "" : `Not recorded: ${(await response.json()).error}`);
    if (response.ok || response.status === 409) form.reset();
  } catch {
    notify("Not recorded: the dashboard did not answer.");
  }
  document.activeElement.blur();
  refresh();
});

(async function poll() {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, 2000));
    if (!document.hidden) await refresh();
  }
})();
