"""Finds the Terraform type behind each token, and the attribute behind each property."""

import re
from collections.abc import Callable, Iterable
from functools import cache

MEMBER_NAME = re.compile(r"[^:]+:(?:index|([^/:]+))[^:]*:(?:get(?=[A-Z]))?(.*)")
# A pair of a token and a type must share this much of their properties.
LEAST_LIKENESS = 0.5


def camel_case(name: str) -> str:
    return re.sub(r"_(.)", lambda match: match[1].upper(), name)


@cache
def squashed(name: str) -> str:
    return name.replace("_", "").lower()


@cache
def stem(name: str) -> str:
    """The same for a name in either spelling, and for its singular and its plural."""
    return squashed(name).replace("indices", "index").rstrip("aeisy")


def pair_properties(
    attributes: Iterable[str], properties: Iterable[str], known: dict[str, str]
) -> dict[str, str]:
    """The property of each attribute that has one. `known` gives those that are unlike their attribute."""
    free = list(properties)
    pairs = {
        attribute: known[attribute]
        for attribute in attributes
        if known.get(attribute) in free
    }
    free = [name for name in free if name not in pairs.values()]
    keys: list[Callable[[str], str]] = [camel_case, squashed, stem]
    for key in keys:
        by_key = {key(name): name for name in free}
        for attribute in attributes:
            if attribute not in pairs and key(attribute) in by_key:
                pairs[attribute] = by_key.pop(key(attribute))
        free = [name for name in free if name not in pairs.values()]
    # What is left may have lost a word, as `restApi` has of `rest_api_id`.
    for name in free:
        shortened = [
            it
            for it in attributes
            if it not in pairs and squashed(name) in squashed(it)
        ]
        if len(shortened) == 1:
            pairs[shortened[0]] = name
    return pairs


def pair_types(
    tokens: dict[str, Iterable[str]], types: dict[str, Iterable[str]]
) -> dict[str, str]:
    """The type of each token that has one, from the names of both and of their properties.

    A token whose type has a closer token is taken for a former name, and gets that type with `_legacy`.
    """
    shapes = {
        name: set(map(stem, members)) - {"id", "timeout"}
        for name, members in (tokens | types).items()
    }
    names = {token: squashed(MEMBER_NAME.sub(r"\1\2", token)) for token in tokens}
    names |= {name: squashed(name.partition("_")[2]) for name in types}
    letters = {
        name: {text[at : at + 2] for at in range(len(text))}
        for name, text in names.items()
    }

    def fit(token: str, name: str) -> float:
        shared = likeness(shapes[token], shapes[name])
        return (
            2 * shared + likeness(letters[token], letters[name])
            if shared >= LEAST_LIKENESS
            else 0
        )

    by_name = {names[name]: name for name in types}
    pairs = {
        token: by_name[names[token]] for token in tokens if names[token] in by_name
    }
    pairs = {token: name for token, name in pairs.items() if fit(token, name) > 2.6}
    taken = set(pairs.values())
    free = [name for name in types if name not in taken]
    fits = [
        (fit(token, name), token, name)
        for token in tokens
        if token not in pairs
        for name in free
    ]
    for _, token, name in sorted((it for it in fits if it[0]), reverse=True):
        if token not in pairs and name not in taken:
            pairs[token] = name
            taken.add(name)
    for token in tokens.keys() - pairs.keys():
        _, name = max((fit(token, name), name) for name in types)
        if likeness(shapes[token], shapes[name]) > 0.8:
            pairs[token] = f"{name}_legacy"
    return pairs


def likeness(one: set[str], other: set[str]) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared) if one or other else 1
