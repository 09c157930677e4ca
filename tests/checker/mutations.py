"""Small changes to a valid proof. Most break it; those that do not must leave a true statement."""

from hjsym.checker.document import Rejected
from hjsym.checker.proof import check_entry

WORDS = [
    ["0", "1", "2", "true"],
    ["-1", "1", "2", "3", "1/2", "-1/2", "0"],
    ["=", "<=", ">=", "<", ">"],
    ["add", "mul"],
    ["mean", "bracket", "abs"],
    ["less", "same"],
    ["exp", "log", "tanh", "cosh"],
    ["lower", "upper"],
    ["tie", "order", "symmetrise", "nishimori", "unmark"],
]


def places(data, path=()):
    yield path, data
    if isinstance(data, list | dict):
        for key, value in data.items() if isinstance(data, dict) else enumerate(data):
            yield from places(value, (*path, key))


def changed(data, random):
    """Something like `data`."""
    if isinstance(data, str):
        return random.choice(random.choice([words for words in WORDS if data in words] or [[data[::-1]]]))
    if isinstance(data, int):
        return data + random.choice([-1, 1])
    if not isinstance(data, list) or not data:
        return []
    k = random.randrange(len(data))
    edits = [
        data[:k] + data[k + 1 :],
        data[: k + 1] + data[k:],
        data[k],
        [*data[:k], changed(data[k], random), *data[k + 1 :]],
    ]
    return random.choice(
        [*edits, edits[-1], edits[-1], ["mean", data], ["bracket", data], ["mul", ["number", "-1"], data]]
    )


def everywhere(data, old, new):
    if data == old:
        return new
    if isinstance(data, dict):
        return {key: everywhere(value, old, new) for key, value in data.items()}
    return [everywhere(value, old, new) for value in data] if isinstance(data, list) else data


def at(data, path, new):
    if not path:
        return new
    copy = data.copy()
    copy[path[0]] = at(data[path[0]], path[1:], new)
    return copy


def mutant(proof, random):
    """A part of the statement is changed wherever it stands, so that the steps still speak of it; or any one place."""
    key = random.choice(["claim", "claim", "model", "model", "steps", "rewrites"])
    path, old = random.choice(list(places(proof[key], (key,))))
    new = changed(old, random)
    return (
        everywhere(proof, old, new) if isinstance(old, list) and old and random.random() < 0.8 else at(proof, path, new)
    )


def accepted_statements(proof, random, count):
    """The new statements among `count` mutants that the checker accepts. It may raise nothing but Rejected."""
    found = [check_entry(proof)]
    for _ in range(count):
        try:
            statement = check_entry(mutant(proof, random))
        except Rejected:
            continue
        if statement not in found:
            found.append(statement)
    return found[1:]
