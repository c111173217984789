const RESEND_MILLISECONDS = 1000;
// Acts are numbered across components, so that the page takes them in the order they were made.
const sequence = (window.ksegActs ??= { sender: Math.random().toString(36).slice(2), count: 0 });

// What the visitor has done, sent again until the page confirms it: a dropped connection loses
// messages, and a new session takes the first that it gets for the way things always were.
function outbox({ parentElement: root, data, setStateValue }) {
  const box = (root.outbox ??= { sender: sequence.sender, attempt: 0, acts: [] });
  box.acts = box.acts.filter((act) => act.number > (data.done[box.sender] ?? 0));
  const post = () => setStateValue("acts", { sender: box.sender, attempt: ++box.attempt, acts: [...box.acts] });
  const watch = () => {
    clearTimeout(box.timer);
    if (!box.acts.length || !root.isConnected) return;
    box.timer = setTimeout(() => {
      if (root.isConnected && isIdle()) post();
      watch();
    }, RESEND_MILLISECONDS);
  };
  box.send = (act) => {
    box.acts.push({ ...act, number: ++sequence.count });
    post();
    watch();
  };
  watch();
  return box;
}

function button(parent, text, onclick, label = text) {
  return Object.assign(add(parent, "button", "", text), { onclick, ariaLabel: label, title: label });
}
