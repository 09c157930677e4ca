"""Reading a certificate file and checking it. Only the parser, the model and the kernel take part."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any

from hjsym.calculus.rewriter import Kernel, Outside
from hjsym.certificates.certificate import FORMAT, VERSION, Certificate
from hjsym.errors import InputError, shown, unknown
from hjsym.model import Model
from hjsym.model.model import declare
from hjsym.model.shapes import real_constants
from hjsym.support.files import PathLike, read_text
from hjsym.syntax.parser import parse_claims, parse_expression

_FIELDS = {"label": str, "claim": str, "real": list, "evidence": list, "model_name": str, "model": dict}
_KINDS = {str: "text", list: "a list of texts", dict: "a table"}
BUILT_IN = ("nonsymmetric", "symmetric", "tensor3")
_REMEDY = "write the file anew with hjsym check CLAIM --certificate FILE"


def replay(path: PathLike) -> list[Certificate]:
    """The certificates of a file, once the kernel has accepted every one; any other file raises InputError."""
    model_of = cache(_model)
    certificates = []
    for number, entry in enumerate(_entries(path), 1):
        try:
            certificates.append(_checked(_certificate(entry, model_of)))
        except InputError as error:
            label = f" ({shown(entry['label'])})" if isinstance(entry, dict) and entry.get("label") else ""
            raise type(error)(f"{path}: certificate {number}{label} is rejected: {error.message}", error.span) from None
    return certificates


def _entries(path: PathLike) -> list[Any]:
    text = read_text(path)
    try:
        document = json.loads(text, object_pairs_hook=_table)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}; {_REMEDY}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f'{path} is not a certificate file, as it lacks "format": "{FORMAT}"; {_REMEDY}')
    if (version := document.get("version")) != VERSION or version is True:
        raise InputError(f"{path} has version {shown(version)} and this hjsym reads {VERSION}; upgrade, or {_REMEDY}")
    if not isinstance(entries := document.get("certificates"), list) or not entries:
        raise InputError(f"{path} holds no certificate, so it proves nothing; {_REMEDY}")
    return entries


def _table(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """With a key given twice, a reader could see one claim and the kernel another."""
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"the key {shown(key)} stands twice")
        table[key] = value
    return table


def _certificate(entry: Any, model_of: Callable[[str, str], Model]) -> Certificate:
    if not isinstance(entry, dict):
        raise InputError(f"it is {shown(entry)}, not a table; {_REMEDY}")
    for key in sorted(entry.keys() - _FIELDS.keys()):
        raise unknown("key", key, _FIELDS)
    for key, kind in _FIELDS.items():
        value = entry.get(key)
        if not isinstance(value, kind) or (isinstance(value, list) and not all(isinstance(v, str) for v in value)):
            found = shown(value) if key in entry else "missing"
            raise InputError(f"its {key} is {found} and must be {_KINDS[kind]}; {_REMEDY}")
    model = model_of(json.dumps(entry["model"]), entry["model_name"])
    claim, *others = parse_claims(entry["claim"], functions=model.functions)
    if others:
        raise InputError(f"its claim is a chain, and a certificate proves one link; {_REMEDY}")
    evidence = tuple(parse_expression(text, functions=model.functions) for text in entry["evidence"])
    return Certificate(claim, model, real_constants(entry["real"]), evidence, entry["label"])


def _model(table: str, name: str) -> Model:
    """The stored declaration, and never a file that `name` points to."""
    model = declare(json.loads(table), name)
    if (plain := name.strip().lower()) in BUILT_IN:
        built_in = Model.load(plain).declaration
        for key in (key for key in built_in if built_in[key] != model.declaration[key]):
            raise InputError(f"its model is called {plain} but differs from that model in {key}; {_REMEDY}")
    return model


def _checked(certificate: Certificate) -> Certificate:
    is_identity = certificate.claim.relation == "="
    if is_identity and certificate.evidence:
        raise InputError(f"an identity takes no evidence; {_REMEDY}")
    try:
        if Kernel(certificate.model, certificate.real).proves(certificate.claim, certificate.evidence):
            return certificate
    except Outside as error:
        raise InputError(f"the kernel cannot check it, since {error.reason}; {_REMEDY}", error.span) from None
    fault = "its sides have different normal forms" if is_identity else "its evidence does not prove its claim"
    raise InputError(f"{fault}; {_REMEDY}")
