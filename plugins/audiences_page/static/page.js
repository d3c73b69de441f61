// The server renders everything. This file sends forms, and swaps in the parts marked data-swap.
"use strict";

const CHOICES = new URL("label-choices", document.currentScript.src);
const BUILDER = new URL("builder", document.currentScript.src);

let latest = 0;
let timer;
let suggesting;

// Airflow marks its own page with the chosen theme. This page, and a report inside it, follow that.
function followTheme() {
  const { classList } = parent.document.documentElement;
  const theme = ["dark", "light"].find((name) => classList.contains(name));
  const pages = [document, document.querySelector("iframe")?.contentDocument];
  if (theme) for (const page of pages) page?.documentElement?.setAttribute("data-theme", theme);
}
followTheme();
document.addEventListener("load", followTheme, true);
new MutationObserver(followTheme).observe(parent.document.documentElement, { attributeFilter: ["class"] });

// Inside Airflow this page is a frame, whose own address is lost on a reload and is not the one that people copy.
// So the builder's state is also kept after the # of Airflow's address, and a new frame starts from there.
function shareAddress() {
  if (!frameElement) return;
  const state = location.pathname === BUILDER.pathname ? `#builder${location.search}` : "";
  parent.history.replaceState(parent.history.state, "", parent.location.pathname + parent.location.search + state);
}

function openSharedAddress() {
  const [mark, query = ""] = parent.location.hash.split("?");
  if (mark === "#builder") location.replace(`${BUILDER}?${query}`);
}

if (frameElement) {
  if (frameElement.dataset.opened) shareAddress();
  else openSharedAddress();
  frameElement.dataset.opened = "yes";
  parent.addEventListener("hashchange", openSharedAddress);
}

// The address holds a live form's values, and what has been typed into the form that saves it.
const filled = (form) => [...new FormData(form)].filter(([, value]) => value !== "");
const namings = () => [...document.querySelectorAll("form[data-with] input[name]:not([type=hidden])")];
const isBox = (field) => field.type === "checkbox";

function remember(form) {
  const typed = namings().filter((f) => (isBox(f) ? f.checked !== f.defaultChecked : f.value !== f.defaultValue));
  const query = new URLSearchParams([...filled(form), ...typed.map((f) => [f.name, isBox(f) ? f.checked : f.value])]);
  history.replaceState(null, "", `?${query}`);
  shareAddress();
}

addEventListener("DOMContentLoaded", () => {
  const query = new URLSearchParams(location.search);
  for (const field of namings().filter(({ name }) => query.has(name))) {
    if (isBox(field)) field.checked = query.get(field.name) === "true";
    else field.value = query.get(field.name);
  }
});

const parse = (html) => new DOMParser().parseFromString(html, "text/html");

function swap(html, keep) {
  for (const part of parse(html).querySelectorAll("[data-swap]")) {
    const old = document.getElementById(part.id);
    if (old && !old.contains(keep)) old.replaceWith(part);
  }
}

// A complaint leaves by itself, or with the next thing that the visitor does. A new element restarts its clock.
function complain(text) {
  const notice = document.getElementById("notice");
  notice.replaceWith(Object.assign(notice.cloneNode(), { className: "toast bad", textContent: text }));
}

for (const type of ["input", "submit", "click"]) {
  document.addEventListener(type, () => document.querySelector(".toast.bad")?.replaceChildren(), true);
}

async function request(url, options) {
  try {
    const response = await fetch(url, options);
    if (response.ok) return response;
    const problem = await response.json().catch(() => ({}));
    complain(problem.detail ?? `The server answered ${response.status}. Airflow's API server log says why.`);
  } catch {
    complain("The server cannot be reached. Check the connection and try again.");
  }
}

// A live form asks for its own page again with the form's values, and whatever a click adds to them.
async function refresh(form, extra = {}, keep = null) {
  clearTimeout(timer);
  const turn = ++latest;
  const control = namings().filter(({ name, value }) => name === "control_percent" && value !== "");
  const given = [...filled(form), ...control.map(({ name, value }) => [name, value])];
  const query = new URLSearchParams({ ...Object.fromEntries(given), ...extra });
  document.body.ariaBusy = "true";
  const html = await (await request(`${location.pathname}?${query}`))?.text();
  if (turn !== latest) return;
  document.body.ariaBusy = "false";
  if (html === undefined) return;
  swap(html, keep);
  remember(form);
}

async function post(form, button) {
  if (form.ariaBusy === "true") return; // A second click would be sent without what the first one changes.
  const borrowed = form.dataset.with ? new FormData(document.getElementById(form.dataset.with)) : [];
  const fields = [...borrowed, ...new FormData(form, button)].filter(([, value]) => value !== "");
  form.ariaBusy = button.ariaBusy = "true";
  document.getElementById(form.dataset.outdates)?.replaceChildren();
  const response = await request(button.getAttribute("formaction") ?? form.getAttribute("action"), {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-Audiences": "1" },
    body: JSON.stringify(Object.fromEntries(fields)),
  });
  const next = response?.headers.get("X-Next");
  if (next) return location.assign(next);
  if (response) swap(await response.text());
  if (response) document.querySelector("#review form")?.scrollIntoView({ block: "nearest" });
  form.ariaBusy = button.ariaBusy = "false";
}

// A label box offers the labels that are near to what is typed, in meaning as well as in spelling.
async function suggest(field) {
  const { list, value } = field;
  const response = await request(`${CHOICES}?${new URLSearchParams({ search: value })}`);
  const html = await response?.text();
  if (html !== undefined && field.value === value) list.replaceChildren(...parse(html).querySelectorAll("option"));
}

function edit(control) {
  const { edit: action, path } = control.dataset;
  if (control.list && !control.value.trim()) return;
  const kind = control.closest(".adding")?.querySelector("[data-kind]").value ?? "label";
  refresh(document.querySelector("form[data-live]"), { action, path, kind, value: control.value });
}

// The box beside a menu of rules offers what that rule takes.
function offerFor(menu) {
  const [list, hint] = {
    searched: ["words", "Type the words and press Enter"],
    "located in": ["places", "Choose a place, or type one and press Enter"],
    audience: ["audiences", "Choose a saved audience"],
  }[menu.value] ?? ["labels", "Choose a label, or type one and press Enter"];
  const box = menu.nextElementSibling;
  box.setAttribute("list", list);
  box.placeholder = hint;
  box.focus();
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  if ("live" in form.dataset) refresh(form, {}, document.activeElement);
  else post(form, event.submitter);
});

document.addEventListener("input", (event) => {
  const field = event.target;
  if ("kind" in field.dataset) return offerFor(field);
  if (namings().includes(field) && location.pathname === BUILDER.pathname) {
    const form = document.getElementById("audience");
    remember(form);
    if (field.name === "control_percent") refresh(form, {}, field); // The forecast leaves the control group out.
  }
  if (field.list?.id === "labels") {
    clearTimeout(suggesting);
    suggesting = setTimeout(() => field.list && suggest(field), 150);
  }
  if (field.dataset.edit) {
    // Typing in a label box waits for Enter. Picking from its list, or from a menu, acts at once.
    if (!field.list || (event.inputType ?? "insertReplacementText") === "insertReplacementText") edit(field);
    return;
  }
  if (field.dataset.mirror) document.getElementById(field.dataset.mirror).value = field.value;
  if (field.form && "live" in field.form.dataset) {
    latest++;
    clearTimeout(timer);
    timer = setTimeout(() => refresh(field.form, {}, field), 150);
  } else if (field.form?.dataset.outdates) {
    document.getElementById(field.form.dataset.outdates).replaceChildren();
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.list && event.target.dataset.edit) {
    event.preventDefault();
    edit(event.target);
  }
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("button[type=button]");
  if (button?.dataset.edit) edit(button);
  if (button?.dataset.set) {
    const field = document.getElementById(button.dataset.set);
    field.value = button.value;
    refresh(field.form);
  }
  if (button?.dataset.reveal) {
    const part = document.getElementById(button.dataset.reveal);
    part.hidden = !part.hidden;
    part.querySelector("input")?.focus();
  }
});

// A chosen file goes to the server as its bytes, in base64, so that the server alone decides how to read it.
document.addEventListener("change", ({ target }) => {
  for (const id of target.dataset.clears?.split(" ") ?? []) document.getElementById(id).value = "";
  if (!target.dataset.into) return;
  const [into, reader] = [document.getElementById(target.dataset.into), new FileReader()];
  into.value = "";
  reader.onload = () => (into.value = reader.result.split(",").pop());
  if (target.files[0]) reader.readAsDataURL(target.files[0]);
});

// A page that waits for a DAG run looks again until the run is over.
setInterval(async () => {
  if (!document.querySelector("[data-waiting]") || document.hidden) return;
  const response = await request(location.pathname);
  if (!response) return;
  for (const part of parse(await response.text()).querySelectorAll("[data-after-run]")) {
    const old = document.getElementById(part.id);
    if (old && !old.isEqualNode(part)) old.replaceWith(part);
  }
}, 2000);
