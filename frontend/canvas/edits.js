// Every change to a chain, as a function from one chain to the next. The fields are those of services/chains/chain.py.
import { graphlib, layout } from "@dagrejs/dagre";

import { branchesOf, labelOn, namesIn, newOutput, nextBranch, outputsIn, ruleOn } from "./branching.js";
import { boxAround, inside, withoutEmpty } from "./repeats.js";

export const WIDTH = 220;
export const HEIGHT = 60;
const GAP = 76;

export const KINDS = {
  chat: { name: "Chat", icon: "forum", about: "Two agents talk" },
  analyst: { name: "Analyst", icon: "query_stats", about: "A model writes and runs code" },
  cells: { name: "Cells", icon: "code", about: "Saved code, with no model" },
  query: { name: "Query", icon: "database", about: "Reads from a database" },
  review: { name: "Review", icon: "how_to_reg", about: "Waits for a person" },
  condition: { name: "Condition", icon: "call_split", about: "Chooses a branch by an output" },
  report: { name: "Report", icon: "description", about: "Refreshes a report and exports it" },
};

export const labelOf = (step) => step.title || step.id;
export const stepOf = (chain, id) => chain.steps.find((step) => step.id === id);
export const withSteps = (chain, change) => ({ ...chain, steps: chain.steps.map(change) });

export function free(make, taken, from = 1) {
  for (let number = from; ; number++) if (!taken.includes(make(number))) return make(number);
}

// Random, so that steps added in two tabs at once stay two steps.
export const newId = (kind) => `${kind}-${Math.random().toString(36).slice(2, 7)}`;

export function tidied(chain) {
  const graph = new graphlib.Graph().setGraph({ ranksep: GAP, nodesep: 40 }).setDefaultEdgeLabel(() => ({}));
  for (const { id } of chain.steps) graph.setNode(`#${id}`, { width: WIDTH, height: HEIGHT });
  for (const [from, to] of edgesOf(chain)) graph.setEdge(`#${from}`, `#${to}`);
  if (chain.steps.length) layout(graph);
  const laid = withSteps(chain, (step) => {
    const { x, y } = graph.node(`#${step.id}`);
    // Mirrored, since dagre puts the first of two branches on the right.
    return { ...step, position: [Math.round(graph.graph().width - x - WIDTH / 2), Math.round(y - HEIGHT / 2)] };
  });
  return chain.repeats.reduce((now, { id }) => clearOf(now, id), laid);
}

// Moves to the right any step that would seem to be inside a frame, and is not.
function clearOf(chain, repeat) {
  const box = boxAround(inside(chain, repeat).map((step) => step.position));
  const level = (step) => step.repeat !== repeat && step.position[1] + HEIGHT > box.y && step.position[1] < box.y + box.height;
  const beside = chain.steps.filter((step) => level(step) && step.position[0] + WIDTH > box.x);
  const shift = Math.max(0, ...beside.map((step) => box.x + box.width + 24 - step.position[0]));
  return withSteps(chain, (step) => (beside.includes(step) ? { ...step, position: [step.position[0] + shift, step.position[1]] } : step));
}

export const placed = (chain) => (chain.steps.every((step) => step.position) ? chain : tidied(chain));

export const edgesOf = (chain) =>
  chain.steps.flatMap((step) => [...new Set(step.after)].filter((id) => stepOf(chain, id)).map((id) => [id, step.id]));

export const changed = (chain, id, fields) => withSteps(chain, (step) => (step.id === id ? { ...step, ...fields } : step));

export const toggled = (list, item, on) => [...list.filter((other) => other !== item), ...(on ? [item] : [])];

export function linked(chain, from, to, on) {
  const { after, when } = stepOf(chain, to);
  if (after.includes(from) === on) return chain;
  return changed(chain, to, { after: toggled(after, from, on), when: { ...unlabelled(when, from), ...(on && newLabels(chain, [from])) } });
}

const unlabelled = (when, from) => Object.fromEntries(Object.entries(when).filter(([source]) => source !== from));

const newLabels = (chain, sources) =>
  Object.fromEntries(sources.map((id) => [id, nextBranch(chain, stepOf(chain, id))]).filter(([, label]) => label !== undefined));

export const withAgent = (chain, name) => ({ ...chain, agents: [...chain.agents, { name, instructions: "", model: null }] });

// With no position, it goes below the steps that it follows.
export function added(chain, kind, id, { after = [], position, when = newLabels(chain, after), repeat = "" } = {}) {
  if (kind === "chat" && !chain.agents.length) chain = withAgent(withAgent(chain, "Lead"), "Assistant");
  const last = chain.steps.findLast((step) => step.kind === "chat");
  const [sender = "", recipient = ""] = last ? [last.sender, last.recipient] : chain.agents.map((agent) => agent.name);
  const own = {
    chat: { sender, recipient, message: "", max_turns: 1, summary_method: "last_msg", summary_prompt: "", outputs: [] },
    analyst: { agent: "", message: "", max_rounds: 30, outputs: [] },
    cells: { cells: [""], recipes: {}, outputs: [] },
    query: { source: "", sql: "", into: "result", columns: {} },
    review: { message: "", replaces: true, can_reject: false, outputs: [] },
    condition: { rules: [{ ...ruleOn(outputsIn(after.map((one) => stepOf(chain, one)))[0]), label: "yes" }], otherwise: "no" },
    report: { report: "", files: {}, form: "html" },
  }[kind];
  const title = free((number) => `${KINDS[kind].name} ${number}`, chain.steps.map(labelOf));
  const above = (stepOf(chain, after[0]) ?? chain.steps.at(-1))?.position;
  position ??= vacant(chain, above ? [above[0], above[1] + HEIGHT + GAP] : [0, 0]);
  return { ...chain, steps: [...chain.steps, { id, kind, title, after, when, repeat, without: [], position, ...own }] };
}

// Between `from` and each step of `targets`, which move down if there is no room.
export function inserted(chain, kind, id, from, targets) {
  const [x, y] = stepOf(chain, from).position;
  const top = y + HEIGHT + GAP;
  const shift = Math.max(0, ...targets.map((to) => top + HEIGHT + GAP - stepOf(chain, to).position[1]));
  const moved = withSteps(chain, (step) => ({
    ...step,
    position: step.position[1] > y ? [step.position[0], step.position[1] + shift] : step.position,
  }));
  const [source, first] = [stepOf(chain, from), stepOf(chain, targets[0])];
  const label = first && labelOn(source, first);
  const next = added(moved, kind, id, {
    after: [from],
    position: vacant(moved, [targets.length === 1 ? first.position[0] : x, top]),
    when: label ? { [from]: label } : undefined,
    repeat: first?.repeat === source.repeat ? source.repeat : "",
  });
  const [branch] = branchesOf(stepOf(next, id));
  return withSteps(next, (step) =>
    targets.includes(step.id)
      ? {
          ...step,
          after: step.after.map((other) => (other === from ? id : other)),
          when: { ...unlabelled(step.when, from), ...(branch && { [id]: branch }) },
        }
      : step,
  );
}

export function duplicated(chain, source, id) {
  const step = stepOf(chain, source);
  const copy = { ...step, id, title: `${labelOf(step)} (copy)`, position: vacant(chain, step.position) };
  const taken = namesIn(chain);
  for (const [index, one] of (step.outputs ?? []).entries()) {
    taken.push(newOutput(taken, one.name).name);
    copy.outputs = copy.outputs.with(index, { ...one, name: taken.at(-1) });
  }
  return { ...chain, steps: [...chain.steps, copy] };
}

// What followed it now follows what it followed, so the order of the rest is kept. A step on one of its
// branches keeps the label, which marks it as a fault, or it would come to run whatever was decided.
export function removed(chain, id) {
  const ownWhen = (step) => (step.when[id] === "approved" ? unlabelled(step.when, id) : step.when);
  const { after, when } = stepOf(chain, id);
  const rest = withSteps({ ...chain, steps: chain.steps.filter((step) => step.id !== id) }, (step) => ({
    ...step,
    after: [...new Set(step.after.flatMap((one) => (one === id ? after.filter((o) => o !== id && o !== step.id) : [one])))],
    when: step.after.includes(id) ? { ...unlabelled(when, step.id), ...ownWhen(step) } : step.when,
    without: toggled(step.without, id, false),
  }));
  return withoutEmpty(rest);
}

export function agentChanged(chain, name, fields) {
  const agents = chain.agents.map((agent) => (agent.name === name ? { ...agent, ...fields } : agent));
  return withSteps({ ...chain, agents }, (step) => {
    const roles = ["sender", "recipient", "agent"].filter((role) => step[role] === name);
    return { ...step, ...Object.fromEntries(roles.map((role) => [role, fields.name ?? name])) };
  });
}

const BLANK_INPUT = { kind: "text", label: "", default: "", variable: null, recipe: null, file_name: null, load: true };

// A placeholder is declared by the first change to it.
export function inputChanged(chain, name, fields) {
  const inputs = chain.inputs.some((one) => one.name === name) ? chain.inputs : [...chain.inputs, { name, ...BLANK_INPUT }];
  const next = { ...chain, inputs: inputs.map((one) => (one.name === name ? { ...one, ...fields } : one)) };
  if (!fields.name) return next;
  const follow = (files) => Object.fromEntries(Object.entries(files).map(([file, input]) => [file, input === name ? fields.name : input]));
  return renamedPlaceholder(withSteps(next, (step) => (step.files ? { ...step, files: follow(step.files) } : step)), name, fields.name);
}

export function renamedPlaceholder(chain, name, fresh) {
  const renamed = (part, names) => {
    const texts = names.filter((field) => field in part).map((field) => [
      field,
      part[field].replace(/\{\{\s*([\p{L}\p{N}_]+)\s*\}\}/gu, (whole, found) => (found === name ? `{{${fresh}}}` : whole)),
    ]);
    return { ...part, ...Object.fromEntries(texts) };
  };
  const agents = chain.agents.map((agent) => renamed(agent, ["instructions"]));
  return withSteps({ ...chain, agents }, (step) => renamed(step, ["message", "summary_prompt"]));
}

function vacant(chain, [x, y]) {
  const covers = ({ position }) => Math.abs(position[0] - x) < WIDTH && Math.abs(position[1] - y) < HEIGHT;
  while (chain.steps.some(covers)) x += WIDTH + 40;
  return [x, y];
}
