"""Fitting the router's small networks with numpy."""

import numpy as np

from skilldesk.router.ranking.network import Network


def logistic(rows, labels, weights, penalty):
    x = np.c_[np.array(rows, float), np.ones(len(rows))]
    weights = np.array(weights) / np.mean(weights)
    ridge = np.diag([penalty] * (x.shape[1] - 1) + [1e-6])
    fit = np.zeros(x.shape[1])
    for _ in range(8):
        p = 1 / (1 + np.exp(-x @ fit))
        curvature = (x.T * weights * p * (1 - p)) @ x + ridge
        fit -= np.linalg.solve(curvature, x.T @ (weights * (p - np.array(labels))) + ridge @ fit)
    return fit.astype(np.float32)


def fit_network(x, weights, outputs, slope_of, *, units=16, decay=0.01, steps=1500, batch=256):
    """Adam on standardised signals. `slope_of(result, chosen)` is the loss's slope for the chosen rows of x."""
    chance, width = np.random.default_rng(1), x.shape[-1]
    flat = x.reshape(-1, width)
    flat = flat[flat.any(axis=1)]
    mean, spread = flat.mean(axis=0), flat.std(axis=0) + 1e-3
    x = np.concatenate([(x - mean) / spread, np.ones((*x.shape[:-1], 1))], axis=-1, dtype=np.float32)
    shapes = [(width + 1, outputs), (width + 1, units), (units, outputs)]
    parts = [chance.normal(0, 0.1, shape).astype(np.float32) for shape in shapes]
    moments = [[np.zeros_like(part), np.zeros_like(part)] for part in parts]
    for step, chosen in enumerate(chance.choice(len(x), (steps, batch), p=weights / weights.sum()), 1):
        linear, hidden, output = parts
        rows = x[chosen].reshape(-1, width + 1)
        inner = np.tanh(rows @ hidden)
        result = (rows @ linear + inner @ output).reshape(batch, -1)
        slope = slope_of(result, chosen).reshape(-1, outputs).astype(np.float32) / batch
        slopes = [rows.T @ slope, rows.T @ (slope @ output.T * (1 - inner**2)), inner.T @ slope]
        for part, own, (mean_slope, mean_square) in zip(parts, slopes, moments, strict=True):
            own += decay * part
            mean_slope += 0.1 * (own - mean_slope)
            mean_square += 0.01 * (own**2 - mean_square)
            part -= 0.03 * (1 - step / steps) * mean_slope / (np.sqrt(mean_square / (1 - 0.99**step)) + 1e-6)

    def for_raw_signals(part):
        return np.vstack([part[:-1] / spread[:, None], part[-1] - mean / spread @ part[:-1]])

    return Network(for_raw_signals(parts[0]), for_raw_signals(parts[1]), parts[2])


def fit_ranking(lists, worth, weights, **options):
    """A softmax over each list's entries and "none", which scores 0. `worth` is 1 for right and 0 for wrong.

    An entry of any other worth is left out.
    """
    longest = max(map(len, lists))
    x = np.array([np.pad(rows, ((0, longest - len(rows)), (0, 0))) for rows in lists])
    worth = np.array([np.pad(row, (0, longest - len(row)), constant_values=-1) for row in worth])
    right = worth == 1
    counted = right | (worth == 0)

    def slope(scores, chosen):
        odds = np.exp(np.clip(scores, -30, 30)) * counted[chosen]
        of_right = odds * right[chosen]
        return odds / (1 + odds.sum(axis=1, keepdims=True)) - of_right / (of_right.sum(axis=1, keepdims=True) + 1e-20)

    return fit_network(x, weights, 1, slope, **options)


def fit_chances(rows, labels, weights, **options):
    def slope(log_odds, chosen):
        return 1 / (1 + np.exp(-log_odds)) - labels[chosen]

    return fit_network(rows, weights, labels.shape[1], slope, **options)
