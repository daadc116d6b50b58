// The bar above the timeline: what is shown, the search and the project.
import { $, button, fill, h } from "./dom.js";
import { changeView, onView, showAll } from "./view.js";

const projects = new Set([""]);
let typing;

// noteProject offers a project in the filter and in the ping form.
export function noteProject(name = "") {
  if (projects.has(name)) return;
  projects.add(name);
  $("project").append(h("option", { value: name }, name));
  $("projects").append(h("option", { value: name }));
}

onView((view) => {
  const chip = (label, key) => view[key] && button(".chip", { title: "Remove this filter", onclick: () => changeView({ [key]: "" }) }, h("span", {}, label));
  fill($("chips"), chip(view.agent, "agent"), chip("One thread", "thread"), !view.agent && !view.thread && h("h2", {}, "Everyone"));
  noteProject(view.project);
  $("project").value = view.project;
  clearTimeout(typing);
  if ($("search").value.trim() !== view.search) $("search").value = view.search;
});

$("search").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(() => changeView({ search: $("search").value.trim() }), 200);
};
$("project").onchange = () => changeView({ project: $("project").value });
$("unfilter").onclick = showAll;
