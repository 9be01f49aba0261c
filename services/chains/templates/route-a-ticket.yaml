format: 2
name: Sort and answer a message
description: A model sorts a customer's message, and a condition sends it to the right writer. Try it over a table.
inputs:
  - name: message
    label: The customer's message
agents:
  - name: Lead
  - name: Sorter
    instructions: You read customers' messages and say, in two sentences, what the customer needs and how soon.
  - name: Support
    instructions: You write short, plain replies to customers. Promise nothing that you cannot know.
steps:
  - id: sort
    kind: chat
    title: Sort it
    sender: Lead
    recipient: Sorter
    message: "What does this customer need?\n\n{{message}}"
    outputs:
      - {name: topic, kind: choice, choices: [billing, fault, other], about: What the message is mainly about}
      - {name: urgent, kind: yes_no, about: Whether the customer cannot work until it is solved}
  - id: route
    kind: condition
    title: Which kind?
    after: [sort]
    rules:
      - {output: topic, test: is, value: fault, label: fault}
    otherwise: the rest
  - id: fault
    kind: chat
    title: Ask for details
    after: [route]
    when: {route: fault}
    sender: Lead
    recipient: Support
    message: "Reply to this report of a fault, and ask for what we need to reproduce it. Urgent: {{urgent}}.\n\n{{message}}"
  - id: answer
    kind: chat
    title: Answer
    after: [route]
    when: {route: the rest}
    sender: Lead
    recipient: Support
    message: "Reply to this message. Its topic is {{topic}}.\n\n{{message}}"
  - id: polish
    kind: chat
    title: Polish
    after: [fault, answer]
    without: [sort]
    sender: Lead
    recipient: Support
    message: Shorten the reply below, and give only the text to send.
