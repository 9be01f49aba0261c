// The form for a step's outputs.
import { OUTPUT_KINDS, namesIn, newOutput, outputChanged } from "./branching.js";
import { changed } from "./edits.js";
import { Button, Checked, Choice, Icon, Text, notAName } from "./fields.jsx";

const HINTS = {
  chat: "The recipient is asked for them when the chat ends, in one more call.",
  analyst: "They are read from the answer, in one more call.",
  cells: "Each is the variable of its name.",
  review: "Whether it was approved, and the reason for a rejection.",
};

export function Outputs({ chain, step, data, edit }) {
  const taken = [...namesIn(chain), ...data.placeholders];
  const fixed = step.kind === "review";
  const add = () => edit((now) => changed(now, step.id, { outputs: [...step.outputs, newOutput(taken, "result", "text")] }));
  return (
    <>
      <h3>Outputs</h3>
      <small>{HINTS[step.kind]} Conditions and repeats can test an output, and later messages can hold it as {"{{name}}"}.</small>
      {step.outputs.map((output, index) => <OutputFields key={index} {...{ chain, step, output, edit, fixed }} />)}
      {!fixed && <Button className="boxed" icon="add" onClick={add}>Add an output</Button>}
    </>
  );
}

function OutputFields({ chain, step, output, edit, fixed }) {
  const set = (fields, run) => edit((now) => outputChanged(now, step.id, output.name, fields), run && `output ${output.name} ${run}`);
  const fault = (name) => notAName(name) || (name !== output.name && namesIn(chain).includes(name) && "An input or an output has this name.");
  const remove = () => edit((now) => changed(now, step.id, { outputs: step.outputs.filter((one) => one !== output) }));
  // Its placeholder would become an input, to be typed at each run.
  const used = new RegExp(`\\{\\{ *${output.name} *\\}\\}`).test(JSON.stringify([chain.steps, chain.agents]));
  const listed = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);
  return (
    <details open={!fixed}>
      <summary><Icon name="label" />{output.name}</summary>
      <div className={fixed ? "" : "pair"}>
        <Checked label="Output name" value={output.name} fault={fault} onChange={(name) => set({ name })} />
        {!fixed && <Choice label="Kind" value={output.kind} options={OUTPUT_KINDS} onChange={(kind) => set({ kind })} />}
      </div>
      {output.kind === "choice" && (
        <Checked label="Choices, one on each line" rows={2} value={output.choices.join("\n")} fault={() => false} onChange={(text) => set({ choices: listed(text) })} />
      )}
      {["chat", "analyst"].includes(step.kind) && (
        <Text label="What it means" placeholder="The model reads this" value={output.about} onChange={(about) => set({ about }, "about")} />
      )}
      <Text
        label="Fallback"
        placeholder="For a message, where it has no value"
        value={output.fallback}
        onChange={(text) => set({ fallback: text || null }, "fallback")}
      />
      {!fixed && !used && <Button icon="delete" onClick={remove}>Delete the output</Button>}
      {!fixed && used && <small>To delete it, first take it out of the messages that hold it.</small>}
    </details>
  );
}
