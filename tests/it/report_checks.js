// Drives a report as a user would, and replaces the page by what it saw.
const seen = [];
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((node) => node.textContent.replace(/\s+/g, " ").trim());
const note = (what, value) => seen.push(`${what}: ${[value].flat().join(" | ")}`);
const press = (key, target = document.activeElement) =>
  target.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
const chosenStep = () => texts('nav [aria-current="true"] .name');
const background = () => getComputedStyle(document.body).backgroundColor;

note("steps", texts("nav button:not([hidden]) .name"));
note("opens at", chosenStep());
note("changed rows", texts(".row.removed, .row.added"));
note("changed words", texts(".word"));

all(".removed .value").find((node) => node.textContent === "%again").click();
note("value", texts("#status"));
note("its rows", texts(".row.marked"));
note("its badges", texts("nav button:not([hidden]) .badge").slice(0, 2));

press("j");
note("after j", chosenStep());
note("remark", texts("#remarks pre").map((text) => text.split(" -->")[0]));
press("k");
press("k");
note("after k k", chosenStep());
note("draws few of many rows", all(".row").length < 200 && state.rows.length > 10000);
press("d");
note("after d", texts(".row.current"));

press("j");
press("j");
press("j");
note("last step", chosenStep());
all(".value").find((node) => node.textContent === "%id").click();
note("code of a value", texts(".row.marked").some((text) => / [sv]_\w+ /.test(text)));
for (let step = 0; step < 3; step++) press("k");

press("/");
document.activeElement.value = "IMG SRC";
document.activeElement.dispatchEvent(new Event("input"));
press("Enter");
note("search", texts(".row.current"));
note("markup stays text", all("img").length === 0);
press("Escape");
note("after Escape", all(".match").length);

press("u");
note("all steps", texts("nav button:not([hidden]) .name"));
const light = background();
press("t");
note("themes", [light, background()]);

const result = document.createElement("output");
result.textContent = seen.join("\n");
document.body.replaceChildren(result);
