// @ts-check

/** @param {string} hex with or without its # */
export const levelsOf = (hex) => (hex.match(/\w\w/g) ?? []).map((pair) => parseInt(pair, 16));

/** @param {string} hex */
export function isPale(hex) {
  const [red, green, blue] = levelsOf(hex);
  return 0.3 * red + 0.59 * green + 0.11 * blue > 140;
}
