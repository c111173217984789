// @ts-check

/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

/** @param {MouseEvent} a @param {MouseEvent} b */
export const pixelsBetween = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);

/** @param {Point} point */
export const isOnPicture = (point) => point.every((value) => value >= 0 && value <= 1);

/**
 * The parts of a path that lie on the picture, each cut off at the edge.
 * @param {Point[]} points
 */
export function clipPath(points) {
  const paths = isOnPicture(points[0]) ? [[points[0]]] : [];
  points.slice(1).forEach((to, index) => {
    const from = points[index];
    let [enters, leaves] = [0, 1];
    for (const axis of [0, 1]) {
      const crossings = [0, 1].map((edge) => (edge - from[axis]) / (to[axis] - from[axis]));
      if (crossings.some(Number.isNaN)) continue; // It runs along an edge.
      enters = Math.max(enters, Math.min(...crossings));
      leaves = Math.min(leaves, Math.max(...crossings));
    }
    if (enters > leaves) return;
    /** @param {number} share */
    const along = (share) => from.map((value, axis) => clamp(value + share * (to[axis] - value), 0, 1));
    if (!isOnPicture(from)) paths.push([along(enters)]);
    paths[paths.length - 1].push(along(leaves));
  });
  return paths;
}
