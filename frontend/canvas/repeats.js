// Repeat frames. A frame has no place of its own: it is drawn around the steps that name it.
import { outputsIn, ruleOn } from "./branching.js";
import { HEIGHT, WIDTH, changed, free, labelOf, stepOf, withSteps } from "./edits.js";

export const REPEAT = { name: "Repeat", icon: "repeat", about: "Runs its steps until a rule holds" };
const MARGIN = { side: 14, top: 32, bottom: 12 };

export const repeatOf = (chain, id) => chain.repeats.find((repeat) => repeat.id === id);
export const inside = (chain, id) => chain.steps.filter((step) => step.repeat === id);
export const withoutEmpty = (chain) => ({ ...chain, repeats: chain.repeats.filter(({ id }) => inside(chain, id).length) });

export function boxAround(positions) {
  const [xs, ys] = [0, 1].map((axis) => positions.map((position) => position[axis]));
  const [x, y] = [Math.min(...xs) - MARGIN.side, Math.min(...ys) - MARGIN.top];
  return { x, y, width: Math.max(...xs) + WIDTH + MARGIN.side - x, height: Math.max(...ys) + HEIGHT + MARGIN.bottom - y };
}

// The frame that the middle of a step at that position would lie in.
export function frameAt(chain, [left, top]) {
  const [across, down] = [left + WIDTH / 2, top + HEIGHT / 2];
  const covers = ({ x, y, width, height }) => across > x && across < x + width && down > y && down < y + height;
  return chain.repeats.find(({ id }) => covers(boxAround(inside(chain, id).map((step) => step.position))))?.id ?? "";
}

export const putInside = (chain, step, repeat) => withoutEmpty(changed(chain, step, { repeat }));

export function framed(chain, id, step) {
  const title = free((number) => `Repeat ${number}`, chain.repeats.map(labelOf));
  const repeat = { id, title, until: ruleOn(outputsIn([stepOf(chain, step)])[0]), max_rounds: 3, at_limit: "fail" };
  return putInside({ ...chain, repeats: [...chain.repeats, repeat] }, step, id);
}

export const unframed = (chain, id) => withoutEmpty(withSteps(chain, (step) => (step.repeat === id ? { ...step, repeat: "" } : step)));

export const repeatChanged = (chain, id, fields) => ({
  ...chain,
  repeats: chain.repeats.map((repeat) => (repeat.id === id ? { ...repeat, ...fields } : repeat)),
});
