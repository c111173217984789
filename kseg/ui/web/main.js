// @ts-check
// Imports every module at the start, so that none is left to fetch when the connection drops.
import { ErrorCurve } from "./charts/error_curve.js";
import { ErrorMap } from "./charts/error_map.js";
import { GridDownload } from "./charts/grid_download.js";
import { Scatter } from "./charts/scatter.js";
import { Player } from "./lesson/player.js";
import { Still } from "./lesson/still.js";
import { ChunkedUpload } from "./measure/chunked_upload.js";
import { ContactSheet } from "./measure/contact_sheet.js";
import { Histogram } from "./measure/histogram.js";
import { UndoBar } from "./measure/history.js";
import { Table } from "./measure/table.js";
import { Viewer } from "./measure/viewer.js";
import { deferClicks } from "./page/defer_clicks.js";
import { keepIdentity } from "./page/identity.js";
import { allowCopying } from "./page/plain_http_copy.js";
import { Reconnect } from "./page/reconnect.js";
import { guardUnsavedWork } from "./page/unsaved_guard.js";
import { NarrowScreen } from "./segment/narrow_screen.js";
import { Palette } from "./segment/palette.js";
import { Stage } from "./segment/stage.js";
import { Outbox } from "./shared/outbox.js";

export { reloadWithoutAsking } from "./page/unsaved_guard.js";

/** @type {Record<string, new (mount: Mount) => View>} */
const COMPONENTS = {
  kseg_curve: ErrorCurve,
  kseg_errors: ErrorMap,
  kseg_grid: GridDownload,
  kseg_measure_chunked_upload: ChunkedUpload,
  kseg_measure_histogram: Histogram,
  kseg_measure_history: UndoBar,
  kseg_measure_sheet: ContactSheet,
  kseg_measure_table: Table,
  kseg_measure_viewer: Viewer,
  kseg_player: Player,
  kseg_reconnect: Reconnect,
  kseg_scatter: Scatter,
  kseg_segment_palette: Palette,
  kseg_segment_stage: Stage,
  kseg_segment_width: NarrowScreen,
  kseg_still: Still,
};

/** @type {WeakMap<ShadowRoot, {view: View, outbox: Outbox, lifetime: AbortController}>} */
const mounted = new WeakMap();

/** @param {StreamlitComponent} component */
function mount(component) {
  const lifetime = new AbortController();
  const outbox = new Outbox(component, lifetime.signal);
  const view = new COMPONENTS[component.name]({ root: component.parentElement, outbox, signal: lifetime.signal });
  return { view, outbox, lifetime };
}

/**
 * Mounts or updates a component, and returns its clean-up.
 * @param {StreamlitComponent} component
 */
export function render(component) {
  const root = component.parentElement;
  if (!root.isConnected) return undefined;
  const instance = mounted.get(root) ?? mount(component);
  mounted.set(root, instance);
  instance.outbox.update(component);
  instance.view.update(component.data, component);
  // Streamlit also cleans up after an update that a newer one has overtaken.
  return () => root.isConnected || instance.lifetime.abort();
}

allowCopying();
deferClicks();
guardUnsavedWork();
keepIdentity();
