// What htmx has no attribute for. Every page is rendered on the server.
const problem = document.getElementById("problem");
const UNREACHABLE = "The server does not answer. Is `nia up` running? What you typed is still here.";

function say(text) {
  problem.firstElementChild.textContent = text;
  problem.hidden = !text;
}

problem.lastElementChild.addEventListener("click", () => say(""));
document.addEventListener("keydown", (event) => event.key === "Escape" && say(""));
document.addEventListener("htmx:sendError", () => say(UNREACHABLE));
document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => say(xhr.responseText || xhr.statusText));
document.addEventListener("htmx:beforeOnLoad", ({ detail: { requestConfig } }) => {
  if (requestConfig.triggeringEvent?.isTrusted || problem.firstElementChild.textContent === UNREACHABLE) say("");
});

// A list that refreshes itself holds still while it is paused, out of sight, or in use by keyboard.
document.addEventListener("htmx:beforeRequest", (event) => {
  const list = event.target;
  if (!list.hasAttribute("data-pauses")) return;
  if (document.hidden || document.getElementById("pause").checked || list.querySelector("a:focus-visible")) event.preventDefault();
});

document.addEventListener("htmx:xhr:progress", ({ target, detail }) => {
  const bar = target.querySelector("progress");
  if (bar && detail.lengthComputable) Object.assign(bar, { value: detail.loaded / detail.total, hidden: detail.loaded === detail.total });
});
