// @ts-check
// The script that Streamlit is given for every component. It runs from a blob, where a relative
// import has no meaning, so it works out the address of main.js and hands the component to that.
const RETRY_MILLISECONDS = 1000;
const HAS_RETRIED = "kseg-retried";

/** @param {string} url */
async function load(url) {
  try {
    const module = await import(url);
    try {
      sessionStorage.removeItem(HAS_RETRIED);
    } catch {
      // Another site's frame may be denied storage.
    }
    return module;
  } catch (error) {
    if (sessionStorage.getItem(HAS_RETRIED)) throw error;
    // A browser never repeats an import that failed, so the page reloads once the server answers.
    const isServerUp = () => fetch(url).then(({ status }) => status < 500, () => false);
    while (!(await isServerUp())) await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
    sessionStorage.setItem(HAS_RETRIED, "yes");
    location.reload();
    return new Promise(() => {});
  }
}

/** @param {StreamlitComponent} component */
export default async function (component) {
  // Streamlit's own files are relative to the address first loaded, whatever the base path.
  const url = new URL(component.data.entry, performance.getEntriesByType("navigation")[0].name).href;
  const entry = (window.ksegEntry ??= { url, module: load(url) });
  const main = await entry.module;
  // The address holds a digest of the modules, so another one means that kseg was upgraded.
  return url === entry.url ? main.render(component) : main.reloadWithoutAsking();
}
