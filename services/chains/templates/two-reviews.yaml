format: 2
name: Two reviews, merged
description: Two reviewers read a draft at the same time. An editor merges their notes for you to approve.
inputs:
  - name: draft
    label: The text to review
agents:
  - name: Author
    instructions: You wrote a draft and want it to be better.
  - name: Reasoning reviewer
    instructions: You review claims and evidence. List what is unsupported, inconsistent or missing. Ignore style.
  - name: Clarity reviewer
    instructions: You review wording and order. Quote what a newcomer would stumble on, and suggest a rewrite.
  - name: Editor
    instructions: You merge reviews into one list, most important first. Drop repeats and point out disagreements.
steps:
  - id: reasoning
    kind: chat
    title: Review the reasoning
    sender: Author
    recipient: Reasoning reviewer
    message: "Review this draft.\n\n{{draft}}"
  - id: clarity
    kind: chat
    title: Review the clarity
    sender: Author
    recipient: Clarity reviewer
    message: "Review this draft.\n\n{{draft}}"
  - id: merge
    kind: chat
    title: Merge
    after: [reasoning, clarity]
    sender: Author
    recipient: Editor
    message: Merge the two reviews below into one list of changes.
  - id: approve
    kind: review
    title: Approve
    after: [merge]
    without: [reasoning, clarity]
    message: Are these the changes to make?
