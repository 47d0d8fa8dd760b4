"""The names that programs can depend on, read from the code itself."""

import inspect
import re
from pkgutil import resolve_name

import click

from swarmscope import plugin
from swarmscope.cli.main import cli

_PUBLISHER = "__init__ goal message user action result end emit ask guard flush close sent dropped"
PYTHON = {
    "swarmscope": ["load_settings"],
    "swarmscope:Monitor": ["__init__", "observe", "history", "swarms"],
    "swarmscope:Settings": ["changed"],
    "swarmscope.detectors.trust": ["judge_balances"],
    "swarmscope.sdk:Permission": ["__init__"],
    **{f"swarmscope.sdk:{name}": _PUBLISHER.split() for name in ("Swarm", "AsyncSwarm")},
}


def flags():
    context, names = click.Context(cli), set()
    for command in cli.list_commands(context):
        for parameter in cli.get_command(context, command).params:
            names |= {f"{command} {flag}" for flag in (*parameter.opts, *parameter.secondary_opts)}
            names |= {f"{command} {parameter.opts[0]} {c}" for c in getattr(parameter.type, "choices", ())}
    return names


def python_names():
    """With each argument, and its place if it can be given by place."""
    names = set()
    for owner, members in PYTHON.items():
        for member in members:
            names.add(name := f"{owner}.{member}")
            if callable(value := getattr(resolve_name(owner), member)):
                for place, argument in enumerate(inspect.signature(value).parameters.values()):
                    by_place = argument.kind == argument.POSITIONAL_OR_KEYWORD
                    names.add(f"{name}({argument.name}{f' at {place}' * by_place})")
    return names


def plugin_names():
    """What the module exports, and the members of its classes, also those that only `__init__` sets."""
    names = set(plugin.__all__)
    for name in ("Detector", "Step", "Call", "Lifetime"):
        for kind in (one for one in getattr(plugin, name).__mro__ if one.__module__.startswith("swarmscope")):
            assigned = re.findall(r"self\.(\w+)", inspect.getsource(kind))
            names |= {f"{name}.{member}" for member in (*vars(kind), *inspect.get_annotations(kind), *assigned)}
    return names


def fields(schemas):
    """Each property and each of its fixed values, by the model that has it."""
    names = set()
    for kind, schema in schemas.items():
        for model, definition in (("", schema), *schema.get("$defs", {}).items()):
            for field, details in definition.get("properties", {}).items():
                values = [value for one in (details, *details.get("anyOf", ())) for value in one.get("enum", ())]
                names |= {f"{kind} {model}.{field}", *(f"{kind} {model}.{field}={value}" for value in values)}
    return names
