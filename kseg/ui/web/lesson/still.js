// @ts-check
import { chartSurface } from "../shared/canvas.js";
import { add } from "../shared/dom.js";
import { addSaveButtons, SLIDE } from "../shared/slide.js";
import { drawPlane } from "./plane.js";

/** @typedef {import("./plane.js").Plane & {frame: import("./lane.js").Frame, image: string, caption: string}} StillData */

/** One frame of points in a plane, as a figure beside a text. */
export class Still {
  image = new Image();
  /** @type {StillData | undefined} */
  data;

  /** @param {Mount} mount */
  constructor({ root }) {
    const box = add(root, "div", "scatter still");
    this.canvas = Object.assign(add(add(box, "div", "stage"), "canvas"), { role: "img" });
    this.caption = add(box, "div", "legend");
    addSaveButtons(box, (slide) => {
      const top = slide.write(this.data?.caption ?? "", 20, 26);
      this.draw(slide.surface([0, top, SLIDE.width, SLIDE.height - top]));
      return "kseg-plane";
    });
    this.image.onload = () => this.draw();
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  /** @param {StillData} data */
  update(data) {
    this.data = data;
    this.canvas.ariaLabel = this.caption.textContent = data.caption;
    this.image.src = data.image;
    this.draw();
  }

  draw(surface = chartSurface(this.canvas)) {
    const { data } = this;
    if (data) drawPlane(surface, data, data.frame, data.frame.centers, this.image);
  }
}
