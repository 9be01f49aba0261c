// The cell editor. `npm ci && npm run build` writes components/static/editor/.
import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { HighlightStyle, bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { EditorView, drawSelection, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";

// Colours come from the app's theme, so one style serves light and dark.
const colours = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--st-blue-text-color)" },
  { tag: tags.string, color: "var(--st-green-text-color)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--st-orange-text-color)" },
  { tag: [tags.function(tags.variableName), tags.function(tags.propertyName)], color: "var(--st-violet-text-color)" },
  { tag: tags.comment, color: "var(--st-gray-text-color)", fontStyle: "italic" },
]);

const theme = EditorView.theme({
  "&": {
    background: "var(--st-secondary-background-color)",
    border: "1px solid var(--st-border-color)",
    borderRadius: "var(--st-base-radius)",
    fontSize: "0.85rem",
    maxHeight: "60vh",
    overflow: "hidden",
  },
  "&.cm-focused": { outline: "none", borderColor: "var(--st-primary-color)" },
  ".cm-scroller": { fontFamily: "var(--st-code-font)", lineHeight: "1.55" },
  ".cm-content, .cm-gutter": { minHeight: "7rem" },
  ".cm-content": { padding: "0.6rem 0" },
  ".cm-gutters": { background: "var(--st-secondary-background-color)", border: "none", color: "var(--st-gray-text-color)" },
  ".cm-placeholder": { color: "var(--st-gray-text-color)" },
  ".cm-cursor": { borderLeftColor: "var(--st-text-color)" },
  ".cm-selectionBackground": { background: "#8884 !important" },
});

// `run` is called at Shift+Enter, and `change` with the code after each edit.
export function mount(parent, { code, label = "Python code", hint = "", run, change }) {
  const view = new EditorView({
    parent,
    root: parent.getRootNode(),
    doc: code,
    extensions: [
      keymap.of([
        ...(run ? ["Shift-Enter", "Mod-Enter"] : []).map((key) => ({ key, run: () => (run(), true) })),
        ...closeBracketsKeymap,
        ...defaultKeymap,
        ...historyKeymap,
        indentWithTab,
      ]),
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: 0 }),
      EditorView.updateListener.of((update) => update.docChanged && change?.(update.state.doc.toString())),
      lineNumbers(),
      history(),
      drawSelection(),
      indentOnInput(),
      indentUnit.of("    "),
      bracketMatching(),
      closeBrackets(),
      hint ? placeholder(hint) : [],
      python(),
      syntaxHighlighting(colours),
      theme,
    ],
  });
  // The page has one-key shortcuts, and cannot tell that a shadow root is being typed in.
  for (const type of ["keydown", "keyup", "keypress"]) {
    view.dom.addEventListener(type, (event) => event.stopPropagation());
  }
  return view;
}
