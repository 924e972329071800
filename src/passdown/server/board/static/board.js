// Keeps the page current and sends its forms without a reload. The board also works without this file.
"use strict";

// It asks, and holds no stream open, because a browser allows one server only six connections across all its tabs.
const VISIBLE_EVERY = 1500;
const HIDDEN_EVERY = 15000;
const SLOW_AFTER = 4000;
const byId = (id) => document.getElementById(id);

let etag = "";
let latest = 0;
let timer;

async function refresh() {
  clearTimeout(timer);
  const mine = ++latest;
  let fault = "";
  const slow = setTimeout(() => mine === latest && showConnection("Not answering"), SLOW_AFTER);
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
  } finally {
    clearTimeout(slow);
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
  if (old.id === "needs") return morphCards(old, fresh);
  // Someone who has begun to decide is deciding on what they saw then.
  if (old.matches("input[name=seen]") && isBegun(old.form)) return;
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

const isBegun = (form) => !form.refused && Boolean(form.closest("details.fold[open]") || form.elements.text?.value);

// No card moves: a resolved one stays and says so, and a new one goes to the end.
function morphCards(list, fresh) {
  const waiting = new Map([...fresh.children].map((card) => [card.id, card]));
  for (const card of list.children) {
    if (waiting.has(card.id)) morph(card, waiting.get(card.id));
    else if (!card.classList.contains("resolved")) markResolved(card);
    waiting.delete(card.id);
  }
  list.append(...waiting.values());
}

async function markResolved(card) {
  card.classList.add("resolved");
  for (const button of card.querySelectorAll("button")) button.disabled = true;
  for (const field of card.querySelectorAll("input, textarea")) field.readOnly = true;
  const label = card.querySelector(".pill");
  label.className = "pill plain outcome";
  label.setAttribute("role", "status");
  label.textContent = "Resolved";
  const reply = await fetch(card.dataset.outcome, { headers: { Accept: "application/json" } }).catch(() => null);
  if (reply?.ok) label.textContent = label.title = `Resolved: ${(await reply.json()).detail}`;
}

let toastTimer;
function toast(text, tone) {
  const box = byId("toast");
  box.textContent = text;
  box.className = tone;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.textContent = ""), tone === "bad" ? 12000 : 8000);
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
    form.refused = !reply.ok;
    if (reply.ok) {
      form.reset();
      form.closest("details")?.removeAttribute("open");
    }
  } catch {
    toast("The server did not answer. Check whether it took effect before you try again.", "bad");
  }
  sending = false;
  etag = "";
  await refresh();
  form.refused = false;
  if (!form.isConnected || form.closest(".resolved")) byId("main").focus({ preventScroll: true });
});

// The file is kept here and not in its field, so that another choice needs no second drop and the same file can be dropped again.
let transcript;
let audits = 0;
byId("upload")?.addEventListener("submit", (event) => event.preventDefault());
byId("upload")?.addEventListener("change", async ({ target, currentTarget: form }) => {
  const body = new FormData(form);
  if (target.type === "file") {
    transcript = target.files[0] ?? transcript;
    target.value = "";
    target.required = false;
    body.delete("conversation");
  }
  if (!transcript) return;
  const mine = ++audits;
  const say = (text, tone) => {
    const notice = Object.assign(document.createElement("p"), { className: `notice ${tone}`, textContent: text, role: "status" });
    byId("result").replaceChildren(notice);
  };
  if (transcript.size > form.dataset.most) {
    return say(`${transcript.name} is too large for this form. Compress it with gzip, or run passdown audit on it.`, "bad");
  }
  say(`Reading ${transcript.name}…`, "plain");
  body.set("file", transcript);
  try {
    const html = await (await fetch(form.action, { method: "POST", body, headers: { Accept: "text/html" } })).text();
    if (mine !== audits) return;
    const page = new DOMParser().parseFromString(html, "text/html");
    if (!page.getElementById("result")) return say(page.querySelector(".alone .quiet").textContent, "bad");
    for (const id of ["chosen", "conversations", "result"]) byId(id).replaceWith(page.getElementById(id));
    offerCopying();
  } catch {
    say("The file could not be sent. Choose it again.", "bad");
  }
});

document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.matches("[data-action] button")) event.preventDefault();
  const copied = event.target.dataset.copy;
  if (copied) navigator.clipboard.writeText(byId(copied).textContent).then(() => toast("Copied.", "good"));
  for (const panel of document.querySelectorAll("details[name=panel][open]")) panel.open = panel.contains(event.target);
});

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, textarea")) {
    event.preventDefault();
    search.focus();
  }
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.matches("textarea")) {
    event.target.form.querySelector("button").click();
  }
  const panel = event.key === "Escape" && event.target.closest("details[open]");
  if (panel) {
    panel.open = false;
    panel.querySelector("summary").focus();
  }
});

function offerCopying() {
  for (const button of document.querySelectorAll("[data-copy]")) button.hidden = !navigator.clipboard;
}
offerCopying();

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
