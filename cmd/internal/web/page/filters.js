// The tabs, and the bar above the timeline: what is shown, the search, the project and the date.
import { call } from "./api.js";
import { $, button, fill, h } from "./dom.js";
import { changeView, onView, showAll, showFrom, showScreen } from "./view.js";

const projects = new Set([""]);
let typing;
let hasAllProjects = false;

// noteProject offers a project in the filter and in the ping form.
export function noteProject(name = "") {
  if (projects.has(name)) return;
  projects.add(name);
  $("project").add(h("option", { value: name }, name), [...$("project").options].find(({ value }) => value > name));
  $("projects").append(h("option", { value: name }));
}

// Finding the projects that have long been quiet reads every log, so it waits until the menu is about to be used.
function loadProjects() {
  if (hasAllProjects) return;
  hasAllProjects = true;
  call("projects", {}, { patience: 120_000 }).then((names) => names.forEach((name) => noteProject(name)), () => (hasAllProjects = false));
}

export function focusSearch() {
  if (document.body.dataset.screen !== "messages") showAll();
  document.body.classList.add("finding");
  $("search").focus();
  $("search").select();
}

onView((view) => {
  document.body.dataset.screen = view.screen;
  document.body.classList.toggle("finding", Boolean(view.search || view.project) || document.activeElement === $("search"));
  for (const tab of $("tabs").children) tab.ariaCurrent = tab.value === view.screen ? "page" : null;
  const chip = (label, key) => view[key] && button(".chip", { title: "Remove this filter", onclick: () => changeView({ [key]: "" }) }, h("span", {}, label));
  fill($("chips"), chip(view.agent, "agent"), chip("One thread", "thread"));
  noteProject(view.project);
  $("project").value = view.project;
  clearTimeout(typing);
  if ($("search").value.trim() !== view.search) $("search").value = view.search;
});

for (const tab of $("tabs").children) tab.onclick = () => showScreen(tab.value);
$("find").onclick = () => {
  loadProjects();
  if (document.body.matches(".finding[data-screen=messages]")) {
    changeView({ search: "", project: "" });
    document.body.classList.remove("finding");
  } else {
    focusSearch();
  }
};
$("search").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(() => changeView({ search: $("search").value.trim() }), 200);
};
$("project").onchange = () => changeView({ project: $("project").value });
$("project").onpointerenter = loadProjects;
$("project").onfocus = loadProjects;
$("date").onclick = () => $("date").showPicker?.();
// A year that is still being typed is no date yet.
$("date").onchange = () => $("date").value >= "1970" && showFrom(new Date($("date").value + "T00:00").getTime());
$("unfilter").onclick = showAll;
