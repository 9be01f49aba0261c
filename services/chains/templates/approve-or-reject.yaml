format: 2
name: Approve or send back
description: You approve a draft, or reject it with a reason and get a rewrite.
inputs:
  - name: brief
    label: What to write
agents:
  - name: Client
  - name: Writer
    instructions: You write clear, short drafts. Reply with the text alone.
steps:
  - id: draft
    kind: chat
    title: Draft
    sender: Client
    recipient: Writer
    message: "Write this: {{brief}}"
  - id: review
    kind: review
    title: Your review
    after: [draft]
    message: Is this good enough?
    can_reject: true
    outputs:
      - {name: approved, kind: yes_no}
      - {name: reason, kind: text}
  - id: title
    kind: chat
    title: Add a title
    after: [review]
    sender: Client
    recipient: Writer
    message: Put a title above the text below, and change nothing else.
  - id: rewrite
    kind: chat
    title: Rewrite
    after: [review]
    when: {review: rejected}
    sender: Client
    recipient: Writer
    message: "The draft below was rejected. Write it again, to this brief: {{brief}}"
