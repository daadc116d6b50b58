// The form for a change ping.
import { call } from "./api.js";
import { $ } from "./dom.js";
import { loadDraft, storeDraft, submits, tell, withoutSent } from "./form.js";
import { onView } from "./view.js";

const form = $("ping");
const { summary, tag, project } = form.elements;
const read = () => ({ summary: summary.value, tag: tag.value, project: project.value });
const save = () => storeDraft("ping", summary.value ? read() : null);

for (const [name, value] of Object.entries(loadDraft("ping") ?? {})) form.elements[name].value = value;
form.oninput = save;

onView((view) => {
  if (!summary.value) project.value = view.project;
});

submits(form, "project", read, async (ping) => {
  await call("ping", ping);
  summary.value = withoutSent(summary.value, ping.summary);
  tag.value = "";
  save();
  tell(`Pinged ${ping.project.trim() || "all projects"}.`);
});
