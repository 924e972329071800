// Keeps the page current and sends its forms without a reload. The board also works without this file.
"use strict";

// It asks, and holds no stream open, because a browser allows one server only six connections across all its tabs.
const VISIBLE_EVERY = 1500;
const HIDDEN_EVERY = 15000;
const byId = (id) => document.getElementById(id);

let etag = "";
let latest = 0;
let timer;

async function refresh() {
  clearTimeout(timer);
  const mine = ++latest;
  let fault = "";
  try {
    const headers = etag ? { "If-None-Match": etag } : {};
    const reply = await fetch(location.href, { headers, signal: AbortSignal.timeout(60000) });
    const html = await reply.text();
    if (mine !== latest) return;
    if (reply.status === 401 || reply.status === 404) return location.reload();
    if (reply.ok) {
      const fresh = new DOMParser().parseFromString(html, "text/html");
      etag = reply.headers.get("ETag");
      document.title = fresh.title;
      for (const id of ["nav", "main"]) morph(byId(id), fresh.getElementById(id));
    } else if (reply.status !== 304) {
      fault = "Not updating";
    }
  } catch {
    if (mine !== latest) return;
    fault = "Reconnecting";
  }
  showConnection(fault);
  timer = setTimeout(refresh, document.hidden ? HIDDEN_EVERY : VISIBLE_EVERY);
}

function showConnection(fault) {
  const badge = byId("connection");
  if (badge.textContent !== (fault || "Live")) badge.textContent = fault || "Live";
  badge.className = fault ? "bad" : "good";
}

// Changes only what differs, so that focus, typed text and open panels survive an update.
function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const unused = [...old.childNodes];
  const pairs = [...fresh.childNodes].map((child) => {
    const index = unused.findIndex((each) => each.nodeName === child.nodeName && each.id === child.id);
    return [index < 0 ? null : unused.splice(0, index + 1).pop(), child];
  });
  const kept = new Set(pairs.map(([match]) => match));
  for (const child of [...old.childNodes]) if (!kept.has(child)) child.remove();
  pairs.forEach(([match, child], place) => {
    if (match) morph(match, child);
    else old.insertBefore(child, old.childNodes[place] ?? null);
  });
}

let toastTimer;
function toast(text, tone) {
  const box = byId("toast");
  box.textContent = text;
  box.className = tone;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.textContent = ""), tone === "bad" ? 12000 : 4000);
}

let sending = false;
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.hasAttribute("data-action")) return;
  event.preventDefault();
  if (sending) return;
  sending = true;
  try {
    const body = new URLSearchParams(new FormData(form, event.submitter));
    // Not `form.action`, which is the button of that name.
    const reply = await fetch(form.getAttribute("action"), { method: "POST", body, headers: { Accept: "application/json" } });
    toast((await reply.json()).detail, reply.ok ? "good" : "bad");
    if (reply.ok) {
      form.reset();
      form.closest("details")?.removeAttribute("open");
    }
  } catch {
    toast("The server did not answer. Check whether it took effect before you try again.", "bad");
  }
  sending = false;
  await refresh();
  if (!form.isConnected) byId("main").focus({ preventScroll: true });
});

document.addEventListener("change", (event) => {
  if (event.target.hasAttribute("data-submits") && event.target.value) event.target.form.requestSubmit();
});

document.addEventListener("click", (event) => {
  // The second half of a double click would land on the card that has moved into the first one's place.
  if (event.detail > 1 && event.target.matches("[data-action] button")) event.preventDefault();
  for (const panel of document.querySelectorAll("details[name=panel][open]")) panel.open = panel.contains(event.target);
});

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input")) {
    event.preventDefault();
    search.focus();
  }
  const panel = event.key === "Escape" && event.target.closest("details[open]");
  if (panel) {
    panel.open = false;
    panel.querySelector("summary").focus();
  }
});

for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = !navigator.clipboard;
  button.onclick = () => navigator.clipboard.writeText(byId(button.dataset.copy).textContent).then(() => toast("Copied.", "good"));
}

const root = document.documentElement;
root.dataset.theme = localStorage.getItem("theme") ?? "";
byId("theme").hidden = false;
byId("theme").onclick = () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme === system ? "" : root.dataset.theme);
};

if (document.body.hasAttribute("data-live")) {
  showConnection("");
  timer = setTimeout(refresh, VISIBLE_EVERY);
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
}
