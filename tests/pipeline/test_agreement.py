"""What the pipeline has to repeat agrees with the package."""

import json
import re
import subprocess
import tomllib
from dataclasses import fields
from importlib.metadata import entry_points

import yaml
from pipeline.schema import SCHEMA, updated

from betamend.options.batches import SplitOptions
from betamend.options.methods import METHODS
from betamend.options.run import RunOptions, StudyOptions
from betamend.version import __version__
from support import ROOT

MODULES = ROOT / "modules/local"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
RULES = {
    name: rule
    for group in json.loads(SCHEMA.read_text())["$defs"].values()
    for name, rule in group["properties"].items()
}


def names_in(*groups):
    return {option.name for group in groups for option in fields(group)}


def test_the_schema_has_the_options_of_betamend_run():
    schema = json.loads(SCHEMA.read_text())
    assert schema == updated(schema), "run python tests/pipeline/schema.py"
    assert RULES["batch_size"]["default"] == SplitOptions().batch_size


def test_the_config_has_the_schemas_parameters_and_defaults(launcher, tmp_path):
    flat = subprocess.check_output([launcher, "config", "-flat", ROOT], cwd=tmp_path, text=True)
    params = {name: yaml.safe_load(value) for name, value in re.findall(r"^params\.(\w+) = (.*)", flat, re.M)}

    assert params == {
        name: rule.get("default", False if rule["type"] == "boolean" else None)
        for name, rule in RULES.items()
    }
    assert f"manifest.version = '{__version__}'" in flat


def test_each_option_reaches_every_tool_that_has_it():
    passed = {}
    config = (ROOT / "conf/modules.config").read_text()
    for selector, settings in re.findall(r"withName: '?([\w|]+)'? \{\s+ext = (.*)", config):
        options, _, flags = (re.findall(r"'(\w+)'", part) for part in settings.partition("flags:"))
        assert [name for name in options + flags if RULES[name]["type"] == "boolean"] == flags
        passed |= {name.lower().replace("_", "-"): {*options, *flags} for name in selector.split("|")}

    of_steps = names_in(*StudyOptions.groups()) - names_in(RunOptions)
    for name in PROJECT["scripts"].keys() - {"betamend"}:
        taken = names_in(*entry_points(group="console_scripts")[name].load().options) & of_steps
        if name.endswith("-normalize"):
            taken -= passed["pair-finder"]  # the pairs file has fixed these
        assert passed.get(name, set()) == taken, name
    assert set().union(*passed.values()) == of_steps


def test_every_tool_has_a_module_that_describes_its_channels():
    assert {name.replace("-", "_") for name in PROJECT["scripts"]} <= {
        path.name for path in MODULES.iterdir()
    }
    for module in MODULES.iterdir():
        code, meta = (module / "main.nf").read_text(), yaml.safe_load((module / "meta.yml").read_text())
        inputs = code.partition("input:")[2].partition("output:")[0]
        assert [name for item in meta["input"][0] for name in item] == re.findall(r"\((\w+)", inputs)
        assert list(meta["output"]) == re.findall(r"emit: (\w+)", code)
        assert (module / "environment.yml").samefile(MODULES / "betamend/environment.yml")


def test_the_pipeline_knows_the_methods_in_their_order():
    code = (ROOT / "subworkflows/local/correct_study/main.nf").read_text()
    assert f"def known = {list(METHODS)}" in code
    assert re.findall(r"(\w+)_NORMALIZE\(jobsOf\('(\w+)', methods, ch_(\w+)", code) == [
        (name.upper(), name, "paired" if method.uses_pairs else "batches") for name, method in METHODS.items()
    ]


def test_every_image_name_has_this_version():
    for path in [
        ROOT / "nextflow.config",
        SCHEMA,
        *MODULES.glob("*/main.nf"),
        MODULES / "betamend/environment.yml",
    ]:
        assert set(re.findall(r"betamend[:_](\d+\.\d+\.\d+)", path.read_text())) == {__version__}, path


def test_conda_pins_each_dependency_as_locked():
    *pins, checkout = yaml.safe_load((MODULES / "betamend/environment.yml").read_text())["dependencies"][-1][
        "pip"
    ]
    locked = tomllib.loads((ROOT / "uv.lock").read_text())["package"]

    assert {pin.partition("==")[0] for pin in pins} == {
        re.match(r"[\w-]+", d)[0] for d in PROJECT["dependencies"]
    }
    assert set(pins) <= {f"{package['name']}=={package.get('version')}" for package in locked}
    assert (MODULES / "betamend" / checkout).resolve() == ROOT
