"""Simulate a model and learn it back, or learn from the table given as an argument."""

import sys
from pathlib import Path

import causalith as cl


def learn_the_example() -> None:
    graph = cl.Graph(Path(__file__).with_name("model.yml"))
    posterior = cl.Learner(seed=1).fit(graph.simulate(2000, seed=1))

    table, truth = posterior.summary(), graph.dag
    marks = {edge[::-1]: "reversed" for edge in truth.edges} | dict.fromkeys(truth.edges, "true")
    table["truth"] = [
        marks.get(edge, "absent") for edge in zip(table.source, table.target, strict=True)
    ]
    print(f"2,000 rows from examples/model.yml, which has {len(truth.edges)} edges:\n")
    print(table.round(3).to_string(index=False))
    distance = cl.compare(posterior.consensus(), truth)["cpdag_shd"]
    print(f"\n{distance:.0f} pairs differ from the truth, among what data can tell apart.")


def learn_a_file(path: str) -> None:
    posterior = cl.Learner(seed=1).fit(cl.read_table(path))
    print(posterior.summary().round(3).to_string(index=False))


if __name__ == "__main__":
    try:
        learn_a_file(sys.argv[1]) if len(sys.argv) > 1 else learn_the_example()
    except cl.CausalithError as error:
        sys.exit(f"error: {error}")
