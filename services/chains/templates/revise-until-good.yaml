format: 2
name: Draft, check, revise
description: A writer revises until a checker scores the draft 8 or more, for up to three rounds.
inputs:
  - name: brief
    label: What to write
agents:
  - name: Client
  - name: Writer
    instructions: You write clear, short drafts. Reply with the draft alone.
  - name: Checker
    instructions: You check a draft against its brief. List what to change, most important first, and score it from 1 to 10.
steps:
  - id: write
    kind: chat
    title: Write
    repeat: rounds
    sender: Client
    recipient: Writer
    message: "Write this: {{brief}}\n\nIf an earlier draft and a check of it follow, revise that draft."
  - id: check
    kind: chat
    title: Check
    after: [write]
    repeat: rounds
    sender: Client
    recipient: Checker
    message: "Check the draft below against this brief: {{brief}}"
    outputs:
      - {name: score, kind: number, about: "The draft's score, from 1 to 10"}
  - id: approve
    kind: review
    title: Approve
    after: [check]
    without: [check]
    message: The checker gave this {{score}} out of 10. Is it ready?
repeats:
  - id: rounds
    title: Revise
    until: {output: score, test: at_least, value: 8}
    max_rounds: 3
