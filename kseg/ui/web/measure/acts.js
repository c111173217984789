// What the visitor has done, sent again with each new act until the page confirms it.
function outbox({ parentElement: root, data, setStateValue }) {
  const box = (root.outbox ??= { sender: Math.random().toString(36).slice(2), count: 0, acts: [] });
  box.acts = box.acts.filter((act) => act.number > (data.done[box.sender] ?? 0));
  box.send = (act) => {
    box.acts.push({ ...act, number: ++box.count });
    setStateValue("acts", { sender: box.sender, acts: [...box.acts] });
  };
  return box;
}

function button(parent, text, onclick, label = text) {
  return Object.assign(add(parent, "button", "", text), { onclick, ariaLabel: label, title: label });
}
