import { outputsIn } from "./branching.js";
import { labelOf, stepOf } from "./edits.js";
import { Button, Choice, Count, Faults, Icon, Text, Ticks } from "./fields.jsx";
import { REPEAT, inside, putInside, repeatChanged } from "./repeats.js";
import { RuleFields } from "./Rules.jsx";

const AT_LIMIT = [["fail", "Fail the run"], ["warn", "Go on, and warn"]];

export function RepeatPanel({ chain, repeat, data, problems, edit, remove, close, runChanged }) {
  const set = (fields, run) => edit((now) => repeatChanged(now, repeat.id, fields), run && `${repeat.id} ${run}`);
  const bound = (field) => ({ value: repeat[field], onChange: (value) => set({ [field]: value }, field) });
  const outputs = outputsIn(inside(chain, repeat.id));
  return (
    <>
      <header>
        <Icon name={REPEAT.icon} />
        <h3>{REPEAT.name}</h3>
        <Button icon="delete" label="Remove the frame, and keep its steps" onClick={remove} />
        <Button icon="close" label="Back to the chain" onClick={close} />
      </header>
      {data.can_rerun && (
        <Button className="boxed" icon="play_arrow" title="Steps and rounds that no edit reaches are reused from the last run" onClick={runChanged}>
          Run what changed
        </Button>
      )}
      <Text label="Title" {...bound("title")} />
      <Ticks
        label="Steps inside"
        options={chain.steps.filter((step) => ["", repeat.id].includes(step.repeat)).map((step) => [step.id, labelOf(step)])}
        ticked={(id) => stepOf(chain, id).repeat === repeat.id}
        onChange={(id, on) => edit((now) => putInside(now, id, on ? repeat.id : ""))}
      />
      <RuleFields label="Until" rule={repeat.until} outputs={outputs} onChange={(until, run) => set({ until }, run)} />
      {!outputs.length && <small>A repeat tests an output. Add one to a step inside it, or let a review inside it reject.</small>}
      <div className="pair">
        <Count label="Max rounds" most={data.max_rounds} {...bound("max_rounds")} />
        <Choice label="If they run out" options={AT_LIMIT} {...bound("at_limit")} />
      </div>
      <Faults texts={problems} />
      <small>
        Each new round's first steps get the summaries of the round before. Later steps get the last round, and the latest summary of any step
        that it skipped.
      </small>
    </>
  );
}
