import * as edits from "./edits.js";
import { Button, Checked, Choice, Faults, Icon, Text, notAName } from "./fields.jsx";
import { REPEAT } from "./repeats.js";

export function ChainPanel({ chain, data, edit, select }) {
  const bound = (field) => ({ value: chain[field], onChange: (value) => edit((now) => ({ ...now, [field]: value }), field) });
  const declared = chain.inputs.map((one) => one.name);
  const inputs = [...chain.inputs, ...data.placeholders.filter((name) => !declared.includes(name)).map((name) => ({ name, kind: "text" }))];
  const names = inputs.map((one) => one.name);
  const addInput = (kind, stem) => {
    const name = edits.free((number) => (number > 1 ? `${stem}_${number}` : stem), names);
    edit((now) => edits.inputChanged(now, name, { kind }));
  };
  const addAgent = () => edit((now) => edits.withAgent(now, edits.free((number) => `Agent ${number}`, now.agents.map((one) => one.name))));
  return (
    <>
      <Text label="Chain name" maxLength={120} {...bound("name")} />
      <Text label="Description" rows={2} {...bound("description")} />
      {chain.steps.length > 0 && <Faults texts={data.problems} />}
      <h3>Inputs</h3>
      {!inputs.length && <small>None yet. Write {"{{name}}"} in a message, or add one.</small>}
      {inputs.map((input, index) => (
        <InputFields key={index} {...{ input, names, edit }} removable={!data.placeholders.includes(input.name)} />
      ))}
      <div className="row">
        <Button className="boxed" icon="add" onClick={() => addInput("text", "text")}>Text input</Button>
        <Button className="boxed" icon="add" onClick={() => addInput("file", "data")}>File input</Button>
      </div>
      <h3>Agents</h3>
      {chain.agents.map((agent, index) => <AgentFields key={index} {...{ chain, agent, data, edit }} removable />)}
      <div className="row">
        <Button className="boxed" icon="add" onClick={addAgent}>New agent</Button>
      </div>
      <Borrowed {...{ chain, data, edit }} />
      {chain.steps.length > 0 && <h3>Steps</h3>}
      <div>
        {[...chain.steps, ...chain.repeats].map((step) => (
          <Button key={step.id} className="listed" icon={(edits.KINDS[step.kind] ?? REPEAT).icon} onClick={() => select(step.id)}>
            {edits.labelOf(step)}
          </Button>
        ))}
      </div>
    </>
  );
}

export function AgentFields({ chain, agent, data, edit, removable }) {
  const set = (fields, run) => edit((now) => edits.agentChanged(now, agent.name, fields), run && `agent ${agent.name} ${run}`);
  const fault = (name) =>
    name ? name !== agent.name && chain.agents.some((other) => other.name === name) && "Another agent has this name." : "An agent needs a name.";
  const models = [...new Set([...data.models, agent.model].filter(Boolean))].map((name) => [name, name]);
  return (
    <details>
      <summary><Icon name="person" />{agent.name}</summary>
      <Checked label="Agent name" value={agent.name} maxLength={100} fault={fault} onChange={(name) => set({ name })} />
      <Text label="Instructions" rows={3} value={agent.instructions} onChange={(instructions) => set({ instructions }, "instructions")} />
      <Choice
        label="Model"
        value={agent.model ?? ""}
        options={[["", data.models.length ? `Default (${data.models[0]})` : "Default"], ...models]}
        hint="Connect more models in Settings."
        onChange={(model) => set({ model: model || null })}
      />
      {removable && (
        <Button icon="delete" onClick={() => edit((now) => ({ ...now, agents: now.agents.filter((one) => one.name !== agent.name) }))}>
          Delete the agent
        </Button>
      )}
    </details>
  );
}

function Borrowed({ chain, data, edit }) {
  const offers = data.other_agents.filter(({ agent }) => !chain.agents.some((own) => own.name === agent.name));
  const options = [["", "Choose"], ...offers.map(({ agent, from }, index) => [index, `${agent.name} (${from})`])];
  const take = (index) => index && edit((now) => ({ ...now, agents: [...now.agents, offers[index].agent] }));
  return offers.length > 0 && <Choice label="Copy an agent from another chain" value="" options={options} onChange={take} />;
}

function InputFields({ input, names, edit, removable }) {
  const set = (fields, run) => edit((now) => edits.inputChanged(now, input.name, fields), run && `input ${input.name} ${run}`);
  const fault = (name) => notAName(name) || (name !== input.name && names.includes(name) && "Another input has this name.");
  const file = input.kind === "file";
  return (
    <details>
      <summary><Icon name={file ? "description" : "text_fields"} />{input.name}</summary>
      <div className="pair">
        <Checked label="Input name" value={input.name} fault={fault} onChange={(name) => set({ name })} />
        <Choice label="Kind" value={input.kind} options={[["text", "Text"], ["file", "File"]]} onChange={(kind) => set({ kind })} />
      </div>
      <Text label="Label in the form" value={input.label} onChange={(label) => set({ label }, "label")} />
      {!file && <Text label="Default" rows={1} value={input.default} onChange={(text) => set({ default: text }, "default")} />}
      {file && input.load && (
        <Checked label="Table name in code" value={input.variable ?? input.name} fault={notAName} onChange={(variable) => set({ variable })} />
      )}
      {file && input.file_name && <small>Code finds it as {input.file_name}.</small>}
      {removable && (
        <Button icon="delete" onClick={() => edit((now) => ({ ...now, inputs: now.inputs.filter((one) => one.name !== input.name) }))}>
          Delete the input
        </Button>
      )}
    </details>
  );
}
