// Outputs, the labels of edges, and rules. The fields are those of services/chains/chain.py.
import { changed, free, renamedPlaceholder, stepOf, withSteps } from "./edits.js";

export const OUTPUT_KINDS = [["text", "Text"], ["number", "Number"], ["yes_no", "Yes or no"], ["choice", "One of a list"]];
const TESTS = {
  is: ["is"],
  is_not: ["is not"],
  above: ["is above", "number"],
  at_least: ["is at least", "number"],
  below: ["is below", "number"],
  at_most: ["is at most", "number"],
  contains: ["contains", "text"],
  missing: ["has no value"],
};

export const testsFor = (kind) => Object.entries(TESTS).filter(([, [, only]]) => !only || only === kind).map(([key, [words]]) => [key, words]);
const SIGNS = { above: ">", at_least: "≥", below: "<", at_most: "≤" };
export const inWords = ({ output, test, value }) => `${output || "?"} ${SIGNS[test] ?? TESTS[test][0]} ${test === "missing" ? "" : value}`.trim();

export const outputsIn = (steps) => steps.flatMap((step) => step.outputs ?? []);
export const valuesOf = (output) => ({ yes_no: ["yes", "no"], choice: output?.choices })[output?.kind];
export const ruleOn = (output) => ({
  output: output?.name ?? "",
  test: output?.kind === "number" ? "at_least" : "is",
  value: valuesOf(output)?.[0] ?? "",
});

export function branchesOf(step) {
  if (step.kind === "condition") return [...new Set([...step.rules.map((rule) => rule.label), step.otherwise])];
  return step.can_reject ? ["approved", "rejected"] : [];
}

export const labelOn = (source, target) =>
  branchesOf(source).length ? (Object.hasOwn(target.when, source.id) ? target.when[source.id] : source.can_reject ? "approved" : "") : "";

// The first branch that leads nowhere yet.
export function nextBranch(chain, source) {
  const taken = chain.steps.filter((step) => step.after.includes(source.id)).map((step) => labelOn(source, step));
  return branchesOf(source).find((label) => !taken.includes(label)) ?? branchesOf(source)[0];
}

export const labelled = (chain, from, to, label) => changed(chain, to, { when: { ...stepOf(chain, to).when, [from]: label } });

// Its edges keep to a branch that gets another label.
export function relabelled(chain, id, old, label, fields) {
  const next = changed(chain, id, fields);
  // Edges that joined another branch could not be told from its own again, as they must be to swap two labels.
  if (branchesOf(stepOf(next, id)).includes(old) || branchesOf(stepOf(chain, id)).includes(label)) return next;
  return withSteps(next, (step) => (step.when[id] === old ? { ...step, when: { ...step.when, [id]: label } } : step));
}

export const namesIn = (chain) => [...chain.inputs, ...outputsIn(chain.steps)].map((one) => one.name);

export function newOutput(taken, stem, kind) {
  const name = free((number) => (number > 1 ? `${stem}_${number}` : stem), taken);
  return { name, kind, choices: [], about: "", fallback: null };
}

export function outputChanged(chain, id, name, fields) {
  const next = changed(chain, id, { outputs: stepOf(chain, id).outputs.map((one) => (one.name === name ? { ...one, ...fields } : one)) });
  if (!fields.name) return next;
  const follow = (rule) => (rule.output === name ? { ...rule, output: fields.name } : rule);
  const repeats = next.repeats.map((repeat) => ({ ...repeat, until: follow(repeat.until) }));
  const followed = withSteps({ ...next, repeats }, (step) => (step.rules ? { ...step, rules: step.rules.map(follow) } : step));
  return renamedPlaceholder(followed, name, fields.name);
}

export function mayReject(chain, id, on, taken) {
  const outputs = on ? [newOutput(taken, "approved", "yes_no"), newOutput(taken, "reason", "text")] : [];
  const next = changed(chain, id, { can_reject: on, outputs });
  // What followed a rejection loses its edge and keeps the label, which marks it as a fault until the edge is back.
  return withSteps(next, (step) => {
    const { [id]: label, ...when } = step.when;
    if (label !== "rejected") return on ? step : { ...step, when };
    return { ...step, after: [...step.after.filter((other) => other !== id), ...(on ? [id] : [])] };
  });
}
