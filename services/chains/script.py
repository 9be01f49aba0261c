"""A chain as a Python script that sends the same requests."""

import json

from ..data.names import variable_name
from ..errors import InputError
from ..key_shapes import blank_keys
from .chain import PLACEHOLDER, Chain, ChatStep, ReportStep, ReviewStep
from .files import to_yaml
from .problems import problems_in

_EXCLUDE = "finished_chat_indexes_to_exclude_from_carryover"
_TAKEN = (
    "argparse",
    "asyncio",
    "os",
    "sys",
    "error",
    "parser",
    "inputs",
    "chats",
    "results",
    "result",
    "a_initiate_chats",
    "initiate_chats",
)
_INSTALL = "This script needs Notewright. Install it with `pip install .` in a copy of its source."


def to_script(chain: Chain, default_model: str | None) -> str:
    """Chats alone become `initiate_chats` or `a_initiate_chats`. Any other chain is run by `run_chain`."""
    if found := problems_in(chain):
        raise InputError(f"The chain cannot be exported as a script yet. {found[0].text}")
    chats = [step for step in chain.in_order() if isinstance(step, ChatStep)]
    only_chats = len(chats) == len(chain.steps) and all(one.kind == "text" for one in chain.inputs)
    options: list[str] = []
    if only_chats and not chain.outputs:
        modules, imports, body = _as_chats(chain, chats, default_model)
    else:
        modules, imports, options, body = _as_chain(chain)
    title = "".join(char if char.isprintable() and char not in '"\\' else " " for char in chain.name)
    lines = [
        f'"""{title}: a chain exported from Notewright. Keys come from the environment.',
        "",
        _INSTALL,
        '"""',
        "",
        *(f"import {module}" for module in sorted(["argparse", "sys", *modules])),
        "",
        "try:",
        *(f"    {line}" for line in imports),
        "except ModuleNotFoundError:",
        f"    sys.exit({_quoted(_INSTALL)})",
        "",
    ]
    lines.append('parser = argparse.ArgumentParser(description=__doc__, conflict_handler="resolve")')
    for one in chain.all_inputs():
        default = f"default={_quoted(one.default)}" if one.default and one.kind == "text" else "required=True"
        shown = ', metavar="FILE"' if one.kind == "file" else ""
        lines.append(f"parser.add_argument({_quoted('--' + one.name)}, {default}{shown})")
    return blank_keys("\n".join([*lines, *options, "inputs = vars(parser.parse_args())", "", *body, ""]))


def _as_chain(chain: Chain) -> tuple[list[str], list[str], list[str], list[str]]:
    """The standard modules, the other imports, the script's own options, and its body."""
    bare = chain.model_copy(
        update={"steps": tuple(step.model_copy(update={"position": None}) for step in chain.steps)}
    )
    text = to_yaml(bare).replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
    names = [one.name for one in chain.all_inputs()]
    options, body, keywords = [], [f'CHAIN = """\\\n{text}"""', ""], ""
    if any(isinstance(step, ReviewStep) for step in chain.steps):
        flag = _free("approve", names)
        options.append(
            f'parser.add_argument("--{flag}", action="store_true", help="approve every review as it is")'
        )
        body.append(f'options = {{"review": lambda question, text: text}} if inputs.pop("{flag}") else {{}}')
        keywords += ", **options"
    if any(isinstance(step, ReportStep) for step in chain.steps):
        flag = _free("reports", names)
        options.append(
            f'parser.add_argument("--{flag}", default=".", metavar="FOLDER", help="where reports go")'
        )
        body.append(f'folder = inputs.pop("{flag}")')
        keywords = f", reports=folder{keywords}"
    body += [
        "try:",
        f"    print(run_chain(yaml.safe_load(CHAIN), inputs{keywords}).summary)",
        "except NotewrightError as error:",
        "    print(error, file=sys.stderr)",
        '    sys.exit(3 if isinstance(error, ChainError) and error.result.state == "waiting" else 1)',
    ]
    return [], ["import yaml", "from notewright import ChainError, NotewrightError, run_chain"], options, body


def _free(option: str, inputs: list[str]) -> str:
    """Each input is an option too."""
    return _free(f"{option}_all", inputs) if option in inputs else option


def _as_chats(
    chain: Chain, steps: list[ChatStep], default_model: str | None
) -> tuple[list[str], list[str], list[str]]:
    ids = [step.id for step in steps]
    in_line = all(chain.before(step.id) == ids[:position] for position, step in enumerate(steps))
    used = [agent for agent in chain.agents if any(agent.name in chain.agents_of(step) for step in steps)]
    variables: dict[str, str] = {}
    body = []
    for agent in used:
        variables[agent.name] = variable_name(agent.name, [*_TAKEN, *variables.values()])
        name = agent.model or default_model
        model = _quoted(name) if name else 'os.environ["NOTEWRIGHT_MODEL"]'
        body += [
            f"{variables[agent.name]} = ConversableAgent(",
            f"    {_quoted(agent.name)},",
            f"    system_message={_filled(agent.instructions)},",
            f"    llm_config=LLMConfig(model={model}),",
            ")",
        ]
    body += ["", "chats = ["]
    for step in steps:
        before = chain.before(step.id)
        fields = {} if in_line else {"chat_id": _quoted(step.id)}
        if before and not in_line:
            fields["prerequisites"] = json.dumps(before)
        fields |= {
            "sender": variables[step.sender],
            "recipient": variables[step.recipient],
            "message": _filled(step.message),
            "max_turns": repr(step.max_turns),
            "summary_method": "None" if step.summary_method == "none" else _quoted(step.summary_method),
        }
        if step.summary_method == "reflection_with_llm" and step.summary_prompt:
            fields["summary_args"] = f'{{"summary_prompt": {_filled(step.summary_prompt)}}}'
        if left_out := [ids.index(other) if in_line else other for other in before if other in step.without]:
            fields[_EXCLUDE] = json.dumps(left_out)
        body += ["    {", *(f'        "{key}": {value},' for key, value in fields.items()), "    },"]
    call, last = (
        ("initiate_chats(chats)", "-1")
        if in_line
        else ("asyncio.run(a_initiate_chats(chats))", _quoted(ids[-1]))
    )
    body += [
        "]",
        "",
        "try:",
        f"    results = {call}",
        "except NotewrightError as error:",
        "    sys.exit(str(error))",
        f"print(results[{last}].summary)",
    ]
    modules = ["asyncio"] * (not in_line) + ["os"] * (not all(agent.model or default_model for agent in used))
    names = (
        f"ConversableAgent, LLMConfig, NotewrightError, {'initiate_chats' if in_line else 'a_initiate_chats'}"
    )
    return modules, [f"from notewright import {names}"], body


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _filled(text: str) -> str:
    """An expression for the text with its placeholders filled from the dict `inputs`."""
    parts = PLACEHOLDER.split(text)
    if len(parts) == 1:
        return _quoted(text)
    pattern = (
        f"{{{part}}}" if index % 2 else part.replace("{", "{{").replace("}", "}}")
        for index, part in enumerate(parts)
    )
    return f"{_quoted(''.join(pattern))}.format_map(inputs)"
