"""Models to simulate, each as an outline and as a careful NumPy loop."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

import causalith as cl

# Each parameter is `base + Σ weight · input`. Bounded inputs keep it in range without a link.
_FAMILIES = {
    "normal": ("normal(mu_={}, sigma_=1)", 0.0, 1.0),
    "lognormal": ("lognormal(mu_={}, sigma_=0.5)", 0.0, 0.5),
    "uniform": ("uniform(mu_={}, diff_=2)", 0.0, 1.0),
    "bernoulli": ("bernoulli(p_={})", 0.5, 0.45),
    "exponential": ("exponential(lambda_={})", 2.0, 1.5),
    "poisson": ("poisson(lambda_={})", 4.0, 3.5),
}


@dataclass(frozen=True)
class Model:
    """In causal order: each node's name, family and (parent, edge function, weight) inputs."""

    nodes: list[tuple[str, str, list[tuple[str, str, float]]]]
    dag: cl.Dag

    def outline(self) -> dict[str, str]:
        lines = {}
        for name, family, inputs in self.nodes:
            template, base, _ = _FAMILIES[family]
            terms = "".join(f"{weight:+.4f}{parent}" for parent, _, weight in inputs)
            lines[name] = template.format(f"{base}{terms}")
            lines |= {f"{parent}->{name}": f"{function}()" for parent, function, _ in inputs}
        # In the graph's order, which does not reveal the causal one.
        return {name: lines[name] for name in self.dag.nodes} | lines

    def numpy_loop(self, rows: int, seed: int) -> np.ndarray:
        """In place throughout, with NumPy's quickest generator."""
        rng = np.random.Generator(np.random.SFC64(seed))
        out = np.empty((len(self.nodes), rows))
        column = dict(zip(self.dag.nodes, out, strict=True))
        total, term = np.empty(rows), np.empty(rows)
        for name, family, inputs in self.nodes:
            x = column[name]
            additive = family in ("normal", "lognormal", "uniform")
            if family == "uniform":
                rng.random(out=x)
                x *= 2
                x -= 1
            elif additive:
                rng.standard_normal(out=x)
                if family == "lognormal":
                    x *= 0.5
            else:
                total.fill(_FAMILIES[family][1])
            parameter = x if additive else total
            for parent, function, weight in inputs:
                parameter += _edge(column[parent], function, weight, term)
            if family == "lognormal":
                np.exp(x, out=x)
            elif family == "bernoulli":
                np.less(rng.random(out=x), total, out=x)
            elif family == "exponential":
                np.divide(rng.standard_exponential(out=x), total, out=x)
            elif family == "poisson":
                x[:] = rng.poisson(total)
        return out


def _edge(x: np.ndarray, function: str, weight: float, out: np.ndarray) -> np.ndarray:
    if function == "sigmoid":
        np.exp(np.multiply(x, -2, out=out), out=out)
        return np.divide(weight, np.add(out, 1, out=out), out=out)
    if function == "gaussian_rbf":
        x = np.exp(np.negative(np.square(x, out=out), out=out), out=out)
    return np.multiply(x, weight, out=out)


def linear(nodes: int, seed: int, mean_degree: float = 4) -> Model:
    """Linear Gaussian, with weights of either sign and of size 0.5 to 1."""
    dag, rng = cl.Dag.random(nodes, mean_degree, seed=seed), np.random.default_rng(seed)

    def inputs(node: str) -> list[tuple[str, str, float]]:
        return [(parent, "identity", _weight(rng)) for parent in dag.parents(node)]

    return Model([(node, "normal", inputs(node)) for node in dag.topological_order()], dag)


def mixed(nodes: int, seed: int) -> Model:
    """All six distributions in turn, with sigmoid and RBF edges, twice as many as nodes."""
    dag, rng = cl.Dag.random(nodes, 4, seed=seed), np.random.default_rng(seed)
    lines = []
    for place, node in enumerate(dag.topological_order()):
        family, parents = list(_FAMILIES)[place % 6], dag.parents(node)
        share = _FAMILIES[family][2] / max(len(parents), 1)
        functions = rng.choice(["sigmoid", "gaussian_rbf"], len(parents)).tolist()
        weights = [round(share * _weight(rng), 4) for _ in parents]
        lines.append((node, family, list(zip(parents, functions, weights, strict=True))))
    return Model(lines, dag)


def _weight(rng: np.random.Generator) -> float:
    return round(float(rng.choice([-1, 1]) * rng.uniform(0.5, 1)), 4)
