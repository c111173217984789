export default function ({ parentElement: root, data, setTriggerValue }) {
  root.onPick = (at) => setTriggerValue("pick", at);
  root.view ??= pointer(root, data.label, (at) => root.onPick(at));
  root.view.box.style.maxWidth = "calc(62vh * var(--ratio, 1.5))";
  root.view.image.src = data.image;
}
