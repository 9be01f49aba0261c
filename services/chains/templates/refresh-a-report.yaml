format: 2
name: Check the data, then report
description: Refreshes one of your reports on a new file, but asks first if rows are repeated. Choose the report in its last step.
inputs:
  - name: data
    kind: file
    label: The new data
    variable: df
steps:
  - id: count
    kind: cells
    title: Count repeated rows
    cells:
      - |
        repeated = int(df.astype(str).duplicated().sum())
        print(f"Rows that repeat an earlier row: {repeated:,} of {len(df):,}")
    outputs:
      - {name: repeated, kind: number}
  - id: clean
    kind: condition
    title: Any repeated?
    after: [count]
    rules:
      - {output: repeated, test: above, value: 0, label: some}
    otherwise: none
  - id: ask
    kind: review
    title: Go on anyway?
    after: [clean]
    when: {clean: some}
    message: The repeated rows stay in the data. Refresh the report anyway?
    can_reject: true
  - id: report
    kind: report
    title: Refresh the report
    after: [clean, ask]
    when: {clean: none}
