// Every key passes through here, and never reaches Streamlit's own shortcuts, which fire whatever the page is doing.
// The server takes a moment to answer, and people do not wait. So a key belongs to what was on the screen when it was
// pressed: it is kept for the dialog that is opening, or it is dropped. It is never left for the next candidate.
if (!window.skilldeskHandlesKeys) {
  window.skilldeskHandlesKeys = true;
  // After text, the page's keys stay off for this long, in case more of the sentence is coming.
  const TYPING_MS = 1500;
  // A digit is a stock reason only if no more text follows it in this time.
  const DIGIT_MS = 700;
  const DIALOG_NEVER_CAME_MS = 3000;
  const OPENERS = "[class*=st-key-asks-] button";
  const SEARCH = "input[aria-label=Search]";
  const FIELDS = "textarea, select, input:not([type=checkbox], [type=radio])";

  const find = (selector) => document.querySelector(selector);
  const on = (type, listener) => window.addEventListener(type, listener, true);
  const drop = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  const dialog = () => find("[role=dialog]:has([data-st-user-dialog])");
  const reasonBox = () => find("[role=dialog] [class*=st-key-why-] input");
  const yesButton = () => find("[role=dialog] [class*=st-key-yes-] button");
  const stockReason = (digit) => /^[1-9]$/.test(digit) && find(`[role=dialog] [class*=st-key-reason-${digit}-] button`);
  const isIdle = () => find("[data-testid=stApp]").dataset.testScriptState === "notRunning";
  const isCardBehind = () => {
    const asked = new URLSearchParams(location.search).get("candidate");
    return asked && find("[data-candidate]") && find("[data-candidate]").dataset.candidate !== asked;
  };
  const buttonFor = (key) =>
    [...document.querySelectorAll("[data-testid=stMain] :is(button kbd, [data-key])")]
      .find((label) => (label.dataset.key ?? label.textContent).toLowerCase() === key.toLowerCase())
      ?.closest("button, a");

  // What has been typed for a dialog that is not drawn yet.
  let opening = null;
  // From asking for another candidate until it is drawn.
  let isMoving = false;
  // The text that holds the page's keys off, and when it was last added to.
  let typed = "";
  let typedAt = 0;
  // Whether the focus is where a closing dialog left it, and not where the person put it.
  let isFocusInherited = false;
  let digitTimer;

  const noteTyping = (key) => {
    typed = (performance.now() - typedAt > TYPING_MS ? "" : typed) + key;
    typedAt = performance.now();
  };
  // Pressing one key again, because it came too early, is not typing.
  const isMidSentence = (key) => TYPING_MS > performance.now() - typedAt && [...typed].some((other) => other !== key);
  const ignore = (event) => {
    drop(event);
    noteTyping(event.key);
    document.body.classList.add("keys-ignored");
    setTimeout(() => performance.now() - typedAt >= TYPING_MS && document.body.classList.remove("keys-ignored"), TYPING_MS + 20);
  };

  const write = (text) => {
    reasonBox().select();
    document.execCommand(text ? "insertText" : "delete", false, text);
  };
  const submit = (button) => {
    typed = "";
    // One turn later, so that the form has taken in the last character.
    setTimeout(() => button.click());
  };
  const confirm = () => {
    const stock = stockReason(reasonBox().value);
    if (stock) write("");
    submit(stock || yesButton());
  };
  const awaitMoreAfterDigit = () => {
    const box = reasonBox();
    digitTimer = setTimeout(() => box.isConnected && stockReason(box.value) && confirm(), DIGIT_MS);
  };

  const handOver = () => {
    const { text, endedBy } = opening;
    opening = null;
    reasonBox().focus();
    if (text) write(text);
    if (endedBy === "Escape") dialog().querySelector("[aria-label=Close]").click();
    // Only a dialog that shows nothing beyond the card may be confirmed before it was seen.
    else if (!yesButton().closest("[class*=st-key-yes-early-]")) return;
    else if (endedBy === "Enter") confirm();
    else awaitMoreAfterDigit();
  };

  let boxSeen = null;
  new MutationObserver((changes) => {
    const box = yesButton() && reasonBox();
    if (box && box !== boxSeen) opening ? handOver() : box.focus();
    if (boxSeen && !dialog()) isFocusInherited = true;
    boxSeen = box || (dialog() && boxSeen);
    if (changes.some((change) => change.type === "attributes") && isIdle()) isMoving = false;
  }).observe(document.body, { childList: true, subtree: true, attributeFilter: ["data-test-script-state"] });

  const keepForDialog = (event) => {
    drop(event);
    if (event.key.length === 1) noteTyping(event.key);
    if (opening.endedBy || event.repeat) return;
    if (["Enter", "Escape"].includes(event.key)) opening.endedBy = event.key;
    else if (event.key === "Backspace") opening.text = opening.text.slice(0, -1);
    else if (event.key.length === 1) opening.text += event.key;
  };

  const inDialog = (event) => {
    const { key, target } = event;
    if (key === "Enter") {
      if (target.matches("textarea, a, summary")) return;
      const button = !target.matches("[role=radio]") && target.closest("[role=dialog] button");
      // In another field, Enter hands in that field's text.
      if (target.matches(FIELDS) && target !== reasonBox()) return;
      drop(event);
      if (!event.repeat && !isMoving) button ? submit(button) : yesButton() && confirm();
    } else if (key.length === 1 && !(key === " " && target.matches("button, [type=checkbox], [type=radio]"))) {
      noteTyping(key);
      event.stopImmediatePropagation();
      if (!target.matches(FIELDS)) reasonBox()?.focus();
      // The key that opened the dialog may still be held down.
      if (event.repeat && !target.value) event.preventDefault();
      else if (document.activeElement === reasonBox() && !reasonBox().value) awaitMoreAfterDigit();
    }
  };

  const onPage = (event) => {
    const { key, target } = event;
    if (target.matches(FIELDS)) {
      if (key.length === 1) noteTyping(key);
      if (key === "Escape") setTimeout(() => target.blur());
    } else if (key === "Enter" || key === " ") {
      if (key === " " && (isFocusInherited || isMidSentence(key))) return ignore(event);
      if (event.repeat ? key === "Enter" : isFocusInherited) drop(event);
    } else if (key === "/" && !isMidSentence(key) && find(SEARCH)) {
      drop(event);
      find(SEARCH).focus();
    } else if (key.length === 1) {
      const button = buttonFor(key);
      if (event.repeat && button) return drop(event);
      if (!button || button.disabled || isMidSentence(key)) return ignore(event);
      if ((isMoving || isCardBehind()) && button.matches(OPENERS)) return ignore(event);
      drop(event);
      typed = "";
      isFocusInherited = false;
      button.click();
    }
  };

  on("keydown", (event) => {
    if (event.key !== "Shift") clearTimeout(digitTimer);
    const isCommand = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
    if (isCommand || event.isComposing || !event.key) return;
    if (event.key === "Tab") isFocusInherited = false;
    if (event.key === "Escape") typed = "";
    if (opening && isIdle() && performance.now() - opening.at > DIALOG_NEVER_CAME_MS && !dialog()) opening = null;
    if (opening && !(dialog() && isIdle() && event.key === "Escape")) keepForDialog(event);
    else if (dialog()) inDialog(event);
    else onPage(event);
  });

  on("pointerdown", () => {
    clearTimeout(digitTimer);
    [typed, isFocusInherited] = ["", false];
  });
  on("click", (event) => {
    if (event.target.closest(OPENERS) && !dialog()) opening = { text: "", endedBy: "", at: performance.now() };
    if (event.target.closest("[class*=st-key-confirm-] button")) isMoving = true;
  });
  on("skilldesk-moves", () => (isMoving = true));
  // The second half of a double click must never reach a button: the page may have moved on.
  for (const type of ["pointerdown", "mousedown", "click"]) {
    on(type, (event) => {
      if (event.detail > 1 && event.target.closest("[role=dialog] button, [class*=st-key-once] button")) drop(event);
    });
  }

  // A select box keeps the focus after a choice, and would take the page's keys for typing.
  const leaveSelectBox = () => setTimeout(() => {
    if (document.activeElement.closest("[data-testid=stSelectbox]")) document.activeElement.blur();
    typed = "";
  }, 50);
  on("pointerup", (event) => event.target.closest("[role=option]") && leaveSelectBox());
  on("keyup", (event) => event.key === "Enter" && event.target.closest("[data-testid=stSelectbox]") && leaveSelectBox());
}
