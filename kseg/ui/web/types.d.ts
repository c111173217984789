/** Across and down. On a picture, as fractions of its width and height. */
type Point = number[];

/** Something that the visitor did, for the page's Python to handle. */
type Act = Record<string, any>;

/** What Streamlit passes to a component when it is mounted, and whenever its data changes. */
interface StreamlitComponent {
  name: string;
  parentElement: ShadowRoot;
  data: any;
  setStateValue(name: string, value: unknown): void;
}

/** What a component's class is constructed with. The signal aborts when it leaves the page. */
interface Mount {
  root: ShadowRoot;
  outbox: import("./shared/outbox.js").Outbox;
  signal: AbortSignal;
}

/** An instance outlives reruns, each of which may update it. */
interface View {
  update(data: any, component: StreamlitComponent): unknown;
}

interface Window {
  /** Set by loader.js. */
  ksegEntry?: { url: string; module: Promise<typeof import("./main.js")> };
  /** Set by `session._identify`. */
  ksegIdentity?: {
    visitor: string;
    tab: string;
    drops: number;
    isUnsaved: boolean;
    isForgotten: boolean;
  };
}
