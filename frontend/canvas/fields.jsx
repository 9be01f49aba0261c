import { useEffect, useId, useState } from "react";

export const notAName = (text) => !/^[\p{L}_][\p{L}\p{Nd}_]*$/u.test(text) && "Use letters, digits and underscores.";

export const Icon = ({ name }) => <span className="icon" aria-hidden="true">{name}</span>;

// With no `onClick` it is disabled. With no children, `label` is its name and its tooltip.
export const Button = ({ icon, label, children, onClick, ...rest }) => (
  <button type="button" aria-label={label} title={label} disabled={!onClick} onClick={onClick} {...rest}>
    {icon && <Icon name={icon} />}
    {children}
  </button>
);

function Field({ label, hint, children }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children(id)}
      {hint && <small>{hint}</small>}
    </div>
  );
}

export function Text({ label, hint, value, onChange, ...rest }) {
  const Tag = rest.rows ? "textarea" : "input";
  return (
    <Field label={label} hint={hint}>
      {(id) => <Tag id={id} value={value ?? ""} onChange={(event) => onChange(event.target.value)} {...rest} />}
    </Field>
  );
}

// For a value that others refer to, or that has rules: it is taken on leaving the field, if it has no `fault`.
export function Checked({ value, fault, onChange, hint, ...rest }) {
  const [draft, setDraft] = useState(value);
  useEffect(() => setDraft(value), [value]);
  const problem = draft !== value && fault(draft.trim());
  const take = () => (problem || draft.trim() === value ? setDraft(value) : onChange(draft.trim()));
  return (
    <Text
      value={draft}
      onChange={setDraft}
      onBlur={take}
      onKeyDown={(event) => event.key === "Enter" && !rest.rows && !problem && take()}
      aria-invalid={Boolean(problem)}
      hint={problem ? <span className="fault">{problem}</span> : hint}
      {...rest}
    />
  );
}

export const Count = ({ value, most, optional, onChange, ...rest }) => (
  <Checked
    value={String(value ?? "")}
    inputMode="numeric"
    fault={(text) => !(/^\d+$/.test(text) ? text >= 1 && text <= most : optional && !text) && `From 1 to ${most}.`}
    onChange={(text) => onChange(text ? Number(text) : null)}
    {...rest}
  />
);

export const Choice = ({ label, hint, value, options, onChange }) => (
  <Field label={label} hint={hint}>
    {(id) => (
      <select id={id} value={value} onChange={(event) => onChange(event.target.value)}>
        {options.map(([key, text]) => <option key={key} value={key}>{text}</option>)}
      </select>
    )}
  </Field>
);

export const Tick = ({ label, value, onChange }) => (
  <label className="tick">
    <input type="checkbox" checked={value} onChange={(event) => onChange(event.target.checked)} />
    {label}
  </label>
);

export const Ticks = ({ label, options, ticked, onChange }) =>
  options.length > 0 && (
    <fieldset>
      <legend>{label}</legend>
      {options.map(([key, text]) => <Tick key={key} label={text} value={ticked(key)} onChange={(on) => onChange(key, on)} />)}
    </fieldset>
  );

export const Faults = ({ texts = [] }) =>
  texts.length > 0 && <div className="faults" role="status">{texts.map((text) => <p key={text}>{text}</p>)}</div>;
