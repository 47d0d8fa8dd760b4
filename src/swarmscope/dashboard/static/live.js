// Keeps a page current without a reload, and sends its decisions as JSON. The server renders and escapes all text.
import { dropEnded, patch } from "./patch.js";

const POLL_MS = 2000;
const LONGEST_POLL_MS = 10000;
const RESTS = 5; // a page that is slow to refresh waits this many times as long
const GUARD_MS = 1000; // how long a button ignores clicks that were probably meant for something else
const sent = new Map(); // for each review that was answered here, the decision's id
let latestRefresh = 0;

function notify(text) {
  const notice = document.getElementById("notice");
  notice.textContent = text;
  notice.hidden = !text;
}

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

async function guard(button, until) {
  const turn = (button.guardedBy = until);
  button.setAttribute("aria-disabled", "true"); // unlike `disabled`, this keeps the keyboard's focus
  await until;
  if (button.guardedBy === turn) button.removeAttribute("aria-disabled");
}

// Outside the queue a change can still push a button under the pointer.
function guardingWhatMoves(change) {
  const buttons = [...document.querySelectorAll("form[method=post] button")];
  const place = (button) => `${button.offsetLeft} ${button.offsetTop}`;
  const before = buttons.map(place);
  change();
  buttons.filter((button, n) => place(button) !== before[n]).forEach((button) => guard(button, pause(GUARD_MS)));
}

const linkedReview = () => (location.hash.match(/^#(review-\w+)$/) ?? [])[1];

function currentUrl() {
  const url = new URL(location.pathname + location.search, location.origin);
  const waiting = [...document.querySelectorAll("[data-queue] .review:not(:has([data-ended]))")].map((one) => one.id);
  const wanted = [...waiting, linkedReview()].filter(Boolean).map((id) => id.replace("review-", ""));
  if (wanted.length) url.searchParams.set("also", wanted.join(","));
  return url;
}

// The server can answer before the worker has, and another decision may then turn out to have been first.
function tellIfOverruled() {
  for (const [review, decision] of sent) {
    const answer = document.querySelector(`#review-${CSS.escape(review)} [data-ended]`);
    if (answer) sent.delete(review);
    if (answer && answer.dataset.stands !== decision) notify(`Your decision came too late: ${answer.innerText}`);
  }
}

async function refresh() {
  const turn = ++latestRefresh;
  const { version } = document.getElementById("main").dataset;
  try {
    const headers = { "X-Shown-Version": version ?? "" };
    const response = await fetch(currentUrl(), { headers, signal: AbortSignal.timeout(10000) });
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!fresh.getElementById("monitor")) throw new Error(response.statusText);
    if (turn !== latestRefresh) return;
    const isSame = version && version === fresh.getElementById("main").dataset.version;
    const parts = document.querySelectorAll(isSame ? "[data-live]:not(main)" : "[data-live]");
    guardingWhatMoves(() => {
      for (const part of parts) patch(part, fresh.getElementById(part.id));
    });
    document.body.classList.remove("stale");
    tellIfOverruled();
  } catch {
    if (turn === latestRefresh) document.body.classList.add("stale");
  }
}

function mayRelease(releases) {
  const dialog = document.getElementById("confirm");
  const items = releases.map(({ summary }) => Object.assign(document.createElement("li"), { textContent: summary }));
  dialog.querySelector("ul").replaceChildren(...items);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "release")));
}

async function decide(form, fields) {
  try {
    const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(fields) };
    const response = await fetch(new URL(form.dataset.to ?? "/api/decisions", location.origin), request);
    const answer = await response.json();
    if (answer.confirmed) {
      if (await mayRelease(answer.releases)) await decide(form, { ...fields, confirmed: answer.confirmed });
      return;
    }
    notify(response.ok ? (answer.warning ?? "") : `Not recorded: ${answer.error}`);
    if (response.ok && fields.review) sent.set(fields.review, answer.id);
    if (response.ok && form.elements.note) form.elements.note.value = "";
    if (response.ok && form.dataset.next) return location.assign(form.dataset.next);
  } catch {
    notify("The dashboard did not answer, so this may not have been recorded.");
  }
  await refresh();
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  if (event.submitter.hasAttribute("aria-disabled")) return;
  const fields = Object.fromEntries(new FormData(form, event.submitter));
  const done = Promise.all([decide(form, fields), pause(GUARD_MS)]);
  for (const button of form.querySelectorAll("button")) guard(button, done);
});

document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.matches("form[method=post] button")) event.preventDefault();
  if (event.target.id === "notice") notify("");
  if (event.target.id === "tidy") {
    const queue = document.querySelector("[data-queue]");
    history.replaceState(null, "", location.pathname + location.search);
    guardingWhatMoves(() => {
      dropEnded(queue);
      queue.prepend(...queue.querySelectorAll(".review:has(> [data-is=action])"));
    });
  }
});

// Enter in a note must not press the first button, which approves. Nor may a key that is held down press one again.
document.addEventListener("keydown", (event) => {
  const pressesButton = event.key === "Enter" && event.target.closest("form[method=post]");
  if (pressesButton && (event.repeat || !event.target.matches("button"))) event.preventDefault();
});

// A notification's review may be on a later page, or have ended.
async function showLinkedReview() {
  const id = linkedReview();
  if (!id) return;
  if (!document.getElementById(id)) await refresh();
  const review = document.getElementById(id);
  if (!review) return notify("That review is not here. It may be too old, or not have arrived yet.");
  review.classList.add("linked");
  review.scrollIntoView();
  review.focus();
}

addEventListener("hashchange", showLinkedReview);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
await showLinkedReview();
for (let took = 0; ; ) {
  await pause(Math.min(Math.max(POLL_MS, RESTS * took), LONGEST_POLL_MS));
  const began = performance.now();
  if (!document.hidden) await refresh();
  took = performance.now() - began;
}
