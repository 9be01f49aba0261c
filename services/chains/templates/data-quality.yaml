format: 1
name: Data-quality report
description: Gaps, repeats, untidy text and outliers in any table. It needs no model.
inputs:
  - name: data
    kind: file
    label: The table to check
    variable: df
steps:
  - id: columns
    kind: cells
    title: Columns and gaps
    cells:
      - |
        import pandas as pd
        import plotly.express as px

        # Lists and dicts cannot be counted, so they are compared as text.
        table = df.apply(lambda values: values.map(str, na_action="ignore") if values.dtype == object else values)
        columns = pd.DataFrame(
            {
                "type": df.dtypes.astype(str),
                "missing": table.isna().sum(),
                "missing %": (100 * table.isna().mean()).round(1),
                "distinct": table.nunique(),
            }
        ).rename_axis("column")
        print(f"{len(df):,} rows and {df.shape[1]:,} columns")
        columns
      - |
        gaps = columns[columns["missing"] > 0].nlargest(30, "missing").reset_index()
        if len(gaps):
            px.bar(gaps, x="column", y="missing %", title="Missing values by column").show()
        else:
            print("No value is missing.")
  - id: repeats
    kind: cells
    title: Repeats and untidy text
    after: [columns]
    cells:
      - |
        repeated = int(table.duplicated().sum())
        print(f"Rows that repeat an earlier row: {repeated:,}")

        spellings = {}
        for name, values in table.select_dtypes(["str", "object", "category"]).items():
            labels = values.dropna().astype(str).drop_duplicates()
            alike = labels[labels.str.strip().str.casefold().duplicated(keep=False)]
            if len(alike):
                spellings[name] = sorted(alike, key=lambda label: label.strip().casefold())
                print(f"{name} has labels that differ only in case or spaces: {spellings[name][:6]}")
  - id: outliers
    kind: cells
    title: Outliers
    after: [columns]
    cells:
      - |
        numbers = df.select_dtypes("number", exclude="timedelta").astype(float)
        low, high = (numbers.apply(pd.Series.quantile, q=share, result_type="reduce") for share in (0.25, 0.75))
        reach = (3 * (high - low)).where(high > low)
        far_out = ((numbers < low - reach) | (numbers > high + reach)).sum()
        if numbers.empty:
            print("No column holds numbers.")
        else:
            print("Far out is more than 3 interquartile ranges beyond the quartiles.")
            spread = {"min": numbers.min(), "median": numbers.median(), "max": numbers.max(), "far out": far_out}
            display(pd.DataFrame(spread).rename_axis("column"))
  - id: findings
    kind: cells
    title: Findings
    after: [repeats, outliers]
    cells:
      - |
        findings = [f"{name}: {count:,} of {len(df):,} values missing" for name, count in columns["missing"].items() if count]
        findings += [f"{name}: only one value" for name, count in columns["distinct"].items() if count == 1 < len(df)]
        findings += [f"{name}: {len(labels):,} labels differ only in case or spaces" for name, labels in spellings.items()]
        findings += [f"{name}: {count:,} far out" for name, count in far_out.items() if count]
        if repeated:
            findings.append(f"Repeated rows: {repeated:,}")
        print("\n".join(findings) or "These checks found nothing wrong.")
