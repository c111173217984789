// Tells the page when the window is so narrow that Streamlit shuts the sidebar.
export default function (component) {
  const { parentElement: root, data } = component;
  const box = outbox(component);
  const query = (root.query ??= matchMedia("(max-width: 768px)"));
  query.onchange = () => box.send({ isNarrow: query.matches });
  if (query.matches !== data.isNarrow && !box.acts.length) query.onchange();
  return () => (query.onchange = null);
}
