// The form for a rule, and for a condition's list of them.
import { branchesOf, relabelled, ruleOn, testsFor, valuesOf } from "./branching.js";
import { changed, free } from "./edits.js";
import { Button, Checked, Choice, Text } from "./fields.jsx";

// So that a list never shows another value than the one that is saved.
const including = (options, value, name = value || "Choose") => (options.some(([key]) => key === value) ? options : [[value, name], ...options]);

export function RuleFields({ label, rule, outputs, onChange }) {
  const named = (name) => outputs.find((one) => one.name === name);
  const output = named(rule.output);
  const values = valuesOf(output)?.map((value) => [value, value]);
  return (
    <>
      <Choice
        label={label}
        value={rule.output}
        options={including(outputs.map(({ name }) => [name, name]), rule.output)}
        onChange={(name) => onChange({ ...rule, ...ruleOn(named(name)) })}
      />
      <div className="pair">
        <Choice label="Test" value={rule.test} options={including(testsFor(output?.kind), rule.test)} onChange={(test) => onChange({ ...rule, test })} />
        {rule.test !== "missing" && values && (
          <Choice label="Value" value={rule.value} options={including(values, rule.value)} onChange={(value) => onChange({ ...rule, value })} />
        )}
        {rule.test !== "missing" && !values && <Text label="Value" value={rule.value} onChange={(value) => onChange({ ...rule, value }, "value")} />}
      </div>
    </>
  );
}

export function Branches({ step, outputs, edit }) {
  const setRules = (rules, run) => edit((now) => changed(now, step.id, { rules }), run && `${step.id} ${run}`);
  const fault = (label) => !label && "A branch needs a label.";
  const add = () => setRules([...step.rules, { ...ruleOn(outputs.at(-1)), label: free((number) => `branch ${number}`, branchesOf(step), 2) }]);
  return (
    <>
      {!outputs.length && <small>A condition tests an output. Add one to a Chat, Analyst or Cells step before it.</small>}
      {step.rules.map((rule, index) => (
        <div className="rule" role="group" aria-label={`Rule ${index + 1}`} key={index}>
          <RuleFields label={index ? "Or else, if" : "If"} {...{ rule, outputs }} onChange={(next, run) => setRules(step.rules.with(index, next), run && `rule ${index}`)} />
          <Checked
            label="Take the branch"
            value={rule.label}
            maxLength={40}
            fault={fault}
            onChange={(label) => edit((now) => relabelled(now, step.id, rule.label, label, { rules: step.rules.with(index, { ...rule, label }) }))}
          />
          <Button icon="close" label={`Remove rule ${index + 1}`} onClick={() => setRules(step.rules.toSpliced(index, 1))} />
        </div>
      ))}
      <Button className="boxed" icon="add" onClick={add}>Add a rule</Button>
      <Checked
        label="Otherwise, take the branch"
        value={step.otherwise}
        maxLength={40}
        fault={fault}
        hint="Steps that only other branches lead to are skipped."
        onChange={(otherwise) => edit((now) => relabelled(now, step.id, step.otherwise, otherwise, { otherwise }))}
      />
    </>
  );
}
