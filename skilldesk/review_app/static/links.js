// Links within the app change the address and let Streamlit redraw, as Back does, without loading the app again.
// A redraw replaces our markup, so the focus and the place on the page are put right afterwards.
if (!window.skilldeskFollowsLinks) {
  window.skilldeskFollowsLinks = true;
  const find = (selector) => document.querySelector(selector);
  const main = () => find("[data-testid=stMain]");
  const parameter = (name) => new URLSearchParams(location.search).get(name);
  const subject = () => [location.pathname, parameter("candidate"), parameter("entry"), parameter("from")].join();
  let shown = { subject: subject(), line: "" };
  let focused = "";
  let hasChosen = false;

  // A page that only writes its selection into the address must not add a step, or Back could never get past it.
  const selects = ({ search }) => {
    const query = new URLSearchParams(search);
    return query.has("candidate") || (query.has("entry") && query.has("skill"));
  };
  const pushState = history.pushState.bind(history);
  history.pushState = (state, title, address) => {
    const next = new URL(address, location);
    const onlyAdds = next.pathname === location.pathname && !selects(location) && selects(next);
    if (onlyAdds) history.replaceState(state, title, address);
    else pushState(state, title, address);
  };

  const go = (address, adds) => {
    if (adds && address !== location.href) pushState({}, "", address);
    else history.replaceState({}, "", address);
    dispatchEvent(new PopStateEvent("popstate"));
  };
  addEventListener("popstate", () => subject() !== shown.subject && dispatchEvent(new Event("skilldesk-moves")));

  addEventListener("click", (event) => {
    const { target } = event;
    const row = getSelection().isCollapsed && target.closest(".desk tr")?.querySelector(".choice");
    const link = target.closest(".desk a[href]") || row;
    if (!link || link.origin !== location.origin || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    // The page behind a dialog is what the decision is about, and must stay.
    if (link.closest("[role=dialog]")) return open(link.href, "_blank", "noopener");
    focused = link === document.activeElement ? `.desk a[href="${CSS.escape(link.getAttribute("href"))}"]` : "";
    if (link.href === location.href) find(".line.target")?.scrollIntoView({ block: "center" });
    hasChosen = link.matches(".choice");
    go(link.href, true);
  });

  addEventListener("change", ({ target }) => {
    if (!target.matches("[data-tick]")) return;
    const address = new URL(location);
    const ticked = new Set(parameter("ticked")?.split("-").filter(Boolean));
    ticked[target.checked ? "add" : "delete"](target.dataset.tick);
    address.searchParams.set("ticked", [...ticked].join("-"));
    focused = `[data-tick="${target.dataset.tick}"]`;
    go(address.href, false);
  });

  new MutationObserver(() => {
    if (focused && document.activeElement === document.body) find(focused)?.focus({ preventScroll: true });
    if (find("[data-testid=stApp]")?.dataset.testScriptState !== "notRunning") return;
    if (shown.subject !== subject()) main().scrollTo(0, 0);
    const target = find(".line.target");
    if (target && target !== shown.line) target.scrollIntoView({ block: "center" });
    // What was chosen may be drawn below a long table.
    if (hasChosen && find(".picked .choice")?.href === location.href) {
      hasChosen = false;
      find(".st-key-chosen")?.scrollIntoView({ block: "nearest" });
    }
    shown = { subject: subject(), line: target };
  }).observe(document.body, { childList: true, subtree: true, attributeFilter: ["data-test-script-state"] });
  for (const type of ["pointerdown", "keydown"]) addEventListener(type, () => (focused = ""), true);

  // The browser scrolls only what holds the focus, and after a redraw nothing does.
  addEventListener("keydown", (event) => {
    const overlay = find("[data-testid=stDialog]");
    const area = overlay ?? main();
    const page = area.clientHeight * 0.8;
    const distance = { ArrowDown: 60, ArrowUp: -60, PageDown: page, PageUp: -page, End: 1e7, Home: -1e7 }[event.key];
    const field = event.target.closest("input:not([data-tick]), textarea, [role=radio], [role=menu], [role=listbox]");
    // A dialog's reason box has the focus from the start, and has no use for the keys that go up and down.
    const isSpare = field?.closest("[class*=st-key-why-]") && !["Home", "End"].includes(event.key);
    if (!distance || (field && !isSpare) || event.altKey || event.defaultPrevented) return;
    if (!overlay && find("[role=dialog]")) return;
    event.preventDefault();
    const before = area.scrollTop;
    area.scrollBy(0, distance);
    const isAtEnd = !overlay && area.scrollTop === before && event.key.startsWith("Page");
    if (isAtEnd) find(distance > 0 ? ".reader .further" : ".reader .earlier")?.click();
  });
}
