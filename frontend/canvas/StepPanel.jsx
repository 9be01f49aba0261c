import { branchesOf, labelOn, labelled, mayReject, namesIn, outputsIn } from "./branching.js";
import { AgentFields } from "./ChainPanel.jsx";
import { Code } from "./Code.jsx";
import * as edits from "./edits.js";
import { Button, Choice, Count, Faults, Icon, Text, Tick, Ticks } from "./fields.jsx";
import { Outputs } from "./Outputs.jsx";
import { inside, putInside } from "./repeats.js";
import { Branches } from "./Rules.jsx";

const NEW_AGENT = "\n";
const PLACEHOLDERS = "Write {{name}} for an earlier step's output, or for a value that is asked for at each run.";
const SUMMARIES = [["last_msg", "Last message"], ["reflection_with_llm", "Written by the model"], ["none", "None"]];

export function StepPanel({ chain, step, data, problems, edit, insert, duplicate, remove, close, runFromHere }) {
  const set = (fields, run) => edit((now) => edits.changed(now, step.id, fields), run && `${step.id} ${run}`);
  const bound = (field) => ({ value: step[field], onChange: (value) => set({ [field]: value }, field) });
  const others = chain.steps.filter((other) => other !== step);
  const named = (steps) => steps.map((other) => [other.id, edits.labelOf(other)]);
  const { before = [], opening } = data.previews[step.id] ?? {};
  // After a condition, a new step begins a branch. After a review, it goes on the way of an approval.
  const follows = (other) => other.after.includes(step.id) && step.kind !== "condition" && labelOn(step, other) !== "rejected";
  const next = others.filter(follows).map((other) => other.id);
  const earlier = before.map((id) => edits.stepOf(chain, id)).filter(Boolean);
  const round = step.repeat ? inside(chain, step.repeat).filter((other) => !earlier.includes(other)) : [];
  const begins = step.repeat && !earlier.some((other) => other.repeat === step.repeat);
  const speaks = (other) => other.kind !== "condition";
  const forks = step.after.map((id) => edits.stepOf(chain, id)).filter((other) => other && branchesOf(other).length);
  const names = chain.agents.map((agent) => agent.name);
  const databases = [...new Set([...data.databases, step.source])].filter(Boolean);
  const cast = [...new Set([step.sender, step.recipient, step.agent])].map((name) => chain.agents[names.indexOf(name)]);

  function role(label, field, none) {
    const missing = step[field] && !names.includes(step[field]) ? [[step[field], `${step[field]} (missing)`]] : [];
    const options = [["", none], ...missing, ...names.map((name) => [name, name]), [NEW_AGENT, "New agent…"]];
    const fresh = edits.free((number) => `Agent ${number}`, names);
    const choose = (name) =>
      name === NEW_AGENT ? edit((now) => edits.changed(edits.withAgent(now, fresh), step.id, { [field]: fresh })) : set({ [field]: name });
    return <Choice label={label} value={step[field]} options={options} onChange={choose} />;
  }

  return (
    <>
      <header>
        <Icon name={edits.KINDS[step.kind].icon} />
        <h3>{edits.KINDS[step.kind].name}</h3>
        <Button icon="content_copy" label="Duplicate the step" onClick={duplicate} />
        <Button icon="delete" label="Delete the step" onClick={remove} />
        <Button icon="close" label="Back to the chain" onClick={close} />
      </header>
      {data.can_rerun && (
        <Button className="boxed" icon="play_arrow" title="Earlier steps are reused from the last run" onClick={runFromHere}>
          Run from here
        </Button>
      )}
      <Text label="Title" {...bound("title")} />
      {step.kind === "chat" && (
        <>
          <div className="pair">
            {role("Sender", "sender", "Choose")}
            {role("Recipient", "recipient", "Choose")}
          </div>
          <Text label="Message" rows={3} hint={PLACEHOLDERS} {...bound("message")} />
          <div className="pair">
            <Count label="Max turns" most={data.max_turns} optional placeholder={`Up to ${data.max_turns}`} {...bound("max_turns")} />
            <Choice label="Summary" options={SUMMARIES} {...bound("summary_method")} />
          </div>
          {step.summary_method === "reflection_with_llm" && (
            <Text label="Summary prompt" rows={2} placeholder={data.summary_prompt} {...bound("summary_prompt")} />
          )}
        </>
      )}
      {step.kind === "analyst" && (
        <>
          <Text label="Message" rows={3} hint={PLACEHOLDERS} {...bound("message")} />
          <div className="pair">
            {role("Agent", "agent", "The analyst")}
            <Count label="Max model calls" most={500} {...bound("max_rounds")} />
          </div>
        </>
      )}
      {step.kind === "cells" && <Cells cells={step.cells} set={set} />}
      {step.kind === "query" && (
        <>
          <div className="pair">
            <Choice label="Database" options={[["", "Choose"], ...databases.map((name) => [name, name])]} {...bound("source")} />
            <Text label="Table's name" {...bound("into")} />
          </div>
          <Code key={step.id} label="SQL" sql={{}} value={step.sql} onChange={(sql) => set({ sql, columns: {} }, "sql")} />
          <small>Write :name, with no quotes, for a value that is asked for at each run. It is sent as a parameter.</small>
        </>
      )}
      {step.kind === "review" && (
        <>
          <Text label="Question" rows={2} hint="The run waits here until the carryover is approved or edited." {...bound("message")} />
          <Tick label="Later steps get its text in place of the originals" value={step.replaces} onChange={(replaces) => set({ replaces })} />
          <Tick
            label="It can reject, along an edge of its own"
            value={step.can_reject}
            onChange={(on) => edit((now) => mayReject(now, step.id, on, [...namesIn(now), ...data.placeholders]))}
          />
        </>
      )}
      {step.kind === "condition" && <Branches {...{ step, edit }} outputs={outputsIn([...earlier, ...round])} />}
      {step.kind === "report" && <Report {...{ chain, step, data, set }} />}
      <Faults texts={problems} />
      {Object.keys(step.when).some((id) => !step.after.includes(id)) && (
        <Button className="boxed" onClick={() => set({ when: Object.fromEntries(Object.entries(step.when).filter(([id]) => step.after.includes(id))) })}>
          It may always run
        </Button>
      )}
      {step.outputs && step.can_reject !== false && <Outputs {...{ chain, step, data, edit }} />}
      {"message" in step && (
        <Ticks
          label="Carries the summaries of"
          options={[
            ...named(earlier.filter(speaks)),
            ...named(begins ? round.filter(speaks) : []).map(([id, label]) => [id, `${label}, from the round before`]),
          ]}
          ticked={(id) => !step.without.includes(id)}
          onChange={(id, on) => set({ without: edits.toggled(step.without, id, !on) })}
        />
      )}
      {opening && (
        <div className="field">
          <h3>Opening message</h3>
          <pre aria-label="Preview" role="region" tabIndex={0}>{opening}</pre>
          {data.can_rerun && <small>With the inputs and summaries of the last run.</small>}
          {earlier.some((other) => branchesOf(other).length) && <small>A step that is skipped carries nothing.</small>}
        </div>
      )}
      <Ticks
        label="Comes straight after"
        options={named(others)}
        ticked={(id) => step.after.includes(id)}
        onChange={(id, on) => edit((now) => edits.linked(now, id, step.id, on))}
      />
      {forks.map((fork) => <BranchChoice key={fork.id} source={fork} target={step} edit={edit} />)}
      {chain.repeats.length > 0 && (
        <Choice
          label="Inside the repeat"
          value={step.repeat}
          options={[["", "None"], ...named(chain.repeats)]}
          onChange={(id) => edit((now) => putInside(now, step.id, id))}
        />
      )}
      {cast.some(Boolean) && <h3>Its agents</h3>}
      {cast.map((agent, index) => agent && <AgentFields key={index} {...{ chain, agent, data, edit }} />)}
      <h3>Insert after this step</h3>
      <div className="row">
        {Object.entries(edits.KINDS).map(([kind, { name }]) => (
          <Button key={kind} className="boxed" label={`Insert ${name.toLowerCase()} after this step`} onClick={() => insert(kind, step.id, next)}>
            {name}
          </Button>
        ))}
      </div>
    </>
  );
}

export function BranchChoice({ source, target, edit }) {
  const [branches, label] = [branchesOf(source), labelOn(source, target)];
  return (
    <Choice
      label={`Branch of ${edits.labelOf(source)}`}
      value={label}
      options={[...(branches.includes(label) ? [] : [[label, "Choose"]]), ...branches.map((one) => [one, one])]}
      onChange={(chosen) => edit((now) => labelled(now, source.id, target.id, chosen))}
    />
  );
}

function Report({ chain, step, data, set }) {
  const inputs = chain.inputs.filter((one) => one.kind === "file").map((one) => one.name);
  const report = data.reports.find((one) => one.id === step.report);
  const options = [...(report ? [] : [[step.report, step.report ? "Not one of yours" : "Choose"]]), ...data.reports.map((one) => [one.id, one.title])];
  function choose(id) {
    const { files } = data.reports.find((one) => one.id === id);
    set({ report: id, files: files.length === 1 && inputs.length === 1 ? { [files[0]]: inputs[0] } : {} });
  }
  const replace = (file, input) => set({ files: Object.fromEntries(Object.entries({ ...step.files, [file]: input }).filter(([, one]) => one)) });
  return (
    <>
      <Choice label="Report" value={step.report} options={options} hint="Compose one on the Report page. Each run makes its next edition." onChange={choose} />
      {report?.files.map((file) => (
        <Choice
          key={file}
          label={`In place of ${file}`}
          value={step.files[file] ?? ""}
          options={[["", "Keep its latest file"], ...[...new Set([...inputs, step.files[file]])].filter(Boolean).map((name) => [name, `The input ${name}`])]}
          hint={!inputs.length && "To give it a new file, add a file input in the chain's panel."}
          onChange={(input) => replace(file, input)}
        />
      ))}
      <Choice label="Export as" value={step.form} options={data.forms} onChange={(form) => set({ form })} />
    </>
  );
}

function Cells({ cells, set }) {
  return (
    <>
      {cells.map((code, index) => (
        <div className="cell" key={index}>
          <Code label={`Cell ${index + 1}`} value={code} onChange={(text) => set({ cells: cells.with(index, text) }, `cell ${index}`)} />
          <Button icon="close" label={`Remove cell ${index + 1}`} onClick={() => set({ cells: cells.toSpliced(index, 1) })} />
        </div>
      ))}
      <small>All steps share one kernel. A file input is a table, and a text input is inputs["name"]. What the cells print is the summary.</small>
      <Button className="boxed" icon="add" onClick={() => set({ cells: [...cells, ""] })}>Add a cell</Button>
    </>
  );
}
