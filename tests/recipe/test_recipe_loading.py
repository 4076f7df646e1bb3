import re
import subprocess
import sys

import pytest
import yaml
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from chime_bss import Recipe, RecipeError, load_recipe
from chime_bss.cli.main import main
from chime_bss.recipe.kinds import dotted_keys
from chime_bss.recipe.rules import check
from chime_bss.recipe.schema import Stft
from chime_bss.recipe.shipped import shipped_recipes

CLEAN = """\
input: ${CHIME4_DATA}/audio
channels: [1, 3, 4]
initializer:
  name: division
  gamma: 0.5
method:
  name: mnmf
  iterations: 10
  tolerance: 0.001
  relaxation: {alpha: 0.9, mu: 0.2}
channel_check: false
"""


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("recipes") / "mine.yaml"

    def load(text, *overrides):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_recipe(path, overrides)

    return load


def test_values_arrive_and_the_rest_are_defaults(load):
    recipe = load(CLEAN)
    assert recipe.input == "${CHIME4_DATA}/audio"
    assert (recipe.channels, recipe.channel_check) == ((1, 3, 4), False)
    assert (recipe.initializer.gamma, recipe.method.relaxation.mu) == (0.5, 0.2)
    assert recipe.stft == Stft()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("input", "\ufeffinput"),
        ("input", "---\n# note\ninput"),
        ("\n", "\r\n"),
        ("\n", " \t\n\n"),
        ("  ", "\t"),
        (": ", ":\t"),
        (" ", "\u00a0"),
        ("0.001", "1e-3"),
        ("0.5", ".5"),
        ("10", "010"),
        ("10", "'10'"),
        ("10", "10.0"),
        ("false", "No"),
        ("[1, 3, 4]", "1,3,4"),
        ("[1, 3, 4]", "1 3 4"),
        ("[1, 3, 4]", "[01 03 04]"),
        ("[1, 3, 4]", "\n- 1\n- 3\n- 4"),
        ("  name: mnmf\n", ""),
    ],
)
def test_other_spellings_give_the_same_recipe(load, old, new):
    assert load(CLEAN.replace(old, new)) == load(CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("gamma", "gama", "line 5: unknown key 'initializer.gama'. Did you mean gamma?"),
        ("  gamma", "gamma", "line 5: unknown key 'gamma'. Did you mean initializer.gamma?"),
        ("division", "rank1", "line 5: unknown key 'initializer.gamma'. It belongs to another"),
        ("division", "divsion", "not 'divsion'. Did you mean division?"),
        ("tolerance", "iterations", "line 9: method.iterations is given twice, first on line 8"),
        ("0.5", "1", "line 5: initializer.gamma must be a number (at least 0, below 1), not '1'"),
        ("0.5", "0,5", "line 5: initializer.gamma must be a number"),
        ("0.5", "nan", "line 5: initializer.gamma must be a number"),
        ("10", "true", "line 8: method.iterations must be a whole number"),
        ("10", "1.5", "line 8: method.iterations must be a whole number"),
        ("10", "", "line 8: method.iterations must be a whole number"),
        ("10", "1000000", "at most 10000"),
        ("false", "0", "line 11: channel_check must be true or false"),
        ("[1, 3, 4]", "[0, 1]", "line 2: channels must be a list"),
        ("[1, 3, 4]", "[1, 3, 1]", "line 2: channels lists 1 more than once"),
        ("[1, 3, 4]", str(list(range(1, 18))), "at most 16, not 17"),
        ("[1, 3, 4]", "[1, 3, 4", "from line 2"),
        ("[1, 3, 4]", "&loop [*loop]", "line 2: channels must be a list"),
        ("${CHIME4_DATA}/audio", "{{a}}", "line 1: input must be text"),
        ("${CHIME4_DATA}/audio", '"C:\\Users"', "line 1: this is not valid YAML"),
        ("  name: division", "\tname: division", "Indent with spaces"),
        (CLEAN, "- a", "a recipe is lines of `key: value`"),
        (CLEAN, "", "a recipe is lines of `key: value`"),
    ],
)
def test_a_fault_names_the_file_the_line_and_the_cure(load, old, new, message):
    with pytest.raises(RecipeError, match=rf"mine\.yaml.*{re.escape(message)}"):
        load(CLEAN.replace(old, new))


def test_other_encodings_are_refused(load):
    with pytest.raises(RecipeError, match="Save the recipe as UTF-8"):
        load(CLEAN.encode("utf-16"))


@pytest.mark.parametrize(
    ("overrides", "key", "expected"),
    [
        (["method.iterations=5", "method.iterations = 6"], "method.iterations", 6),
        (["method.relaxation.mu=0.3"], "method.relaxation.alpha", 0.9),
        (["method.relaxation=null"], "method.relaxation", None),
        (["wpe.taps=7"], "wpe.taps", 7),
        (["wpe.taps=7", "wpe=null"], "wpe", None),
        (["stft={size: 2048}", "stft.hop=512"], "stft.size", 2048),
        (["channels=5"], "channels", (5,)),
        (["channels=all"], "channels", "all"),
        (["output=007"], "output", "007"),
        (["description={a}: b # c=d"], "description", "{a}: b # c=d"),
        (["initializer.name=rank1"], "initializer.name", "rank1"),
        (["initializer=steering", "method.name=ilrma"], "method.iterations", 10),
        (["method.shared=no", "method.name=ilrma", "initializer=steering"], "method.shared", False),
    ],
)
def test_overrides(load, overrides, key, expected):
    value = load(CLEAN, *overrides)
    for part in key.split("."):
        value = getattr(value, part)
    assert value == expected


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["seed"], "--set takes KEY=VALUE"),
        (["method..bases=1"], "--set takes KEY=VALUE"),
        (["bases=3"], "--set 'bases=3': unknown key 'bases'. Did you mean method.bases?"),
        (["seed.x=1"], "seed has no keys inside it"),
        (["stft=3", "stft.size=512"], "stft must be a section"),
        (["initializer.gamma=0.1", "initializer.name=rank1"], "unknown key 'initializer.gamma'"),
        (["method.bases=513"], "at most 512"),
        (["stft.size=99999"], "at most 32768"),
        (["channels="], "channels must list from 1"),
        (["seed=" + "[" * 2000], "not valid YAML"),
        (['seed="\\UFFFFFFFF"'], "not valid YAML"),
        (["seed=\0"], "not valid YAML"),
        (["stft.size=256"], "stft.hop must be at most half of stft.size, 128, not 256"),
        (["blocks={seconds: 4, overlap: 1.1}"], "at most a quarter of blocks.seconds, 1, not 1.1"),
        (["method.name=iva"], "line 4: initializer.name must be identity, steering or inflated"),
        (["method=cgmm"], "initializer.name must be identity for method cgmm"),
    ],
)
def test_wrong_overrides(load, overrides, message):
    with pytest.raises(RecipeError, match=re.escape(message)):
        load(CLEAN, *overrides)


@pytest.mark.parametrize("method", ["noisy", "delay_sum"])
@pytest.mark.parametrize("override", ["filter.name=mvdr", "wpe={}", "reference=auto"])
def test_baselines_refuse_what_they_would_ignore(load, method, override):
    with pytest.raises(RecipeError, match=f"method {method}"):
        load(f"method: {method}", override)


def test_rules_apply_to_a_recipe_built_in_python():
    check(Recipe(channels=(1, 3), reference=5))
    with pytest.raises(RecipeError, match=r"recipe: stft\.hop"):
        check(Recipe(stft=Stft(size=256)))


PIECES = [*"[]{}:,&*!|>'\"#-.~ \t\n\\01e", "name", "mnmf", "null", "true", "all", "size", "9" * 30]
OVERRIDES = st.builds(
    "{}={}".format,
    st.sampled_from(sorted(set(dotted_keys(Recipe)))),
    st.lists(st.sampled_from(PIECES), max_size=6).map("".join) | st.text(max_size=4),
)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(OVERRIDES, min_size=1, max_size=2))
def test_any_override_gives_a_recipe_or_a_one_line_message(load, overrides):
    try:
        recipe = load(CLEAN, *overrides)
    except RecipeError as error:
        lines = str(error).splitlines()
    else:
        lines = [""]
        assert Recipe.model_validate(recipe.model_dump()) == recipe
    assert len(lines) == 1


@pytest.mark.parametrize("name", shipped_recipes())
def test_shipped_recipes_load_from_anywhere_and_survive_saving(name, load, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).mkdir()
    recipe = load_recipe(name)
    assert recipe == load_recipe(f"{name}.yaml")
    assert recipe == load(yaml.safe_dump(recipe.model_dump(mode="json")))


def test_a_file_comes_before_a_shipped_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "6ch_noisy.yaml").write_text("seed: 7")
    assert load_recipe("6ch_noisy.yaml").seed == 7


def test_the_command_lists_prints_and_suggests():
    run = CliRunner().invoke
    listed = [line.split()[0] for line in run(main, ["recipes"]).stdout.splitlines()]
    assert listed == list(shipped_recipes())
    printed = run(main, ["recipes", "6ch_noisy"]).stdout
    assert printed == shipped_recipes()["6ch_noisy"].read_text(encoding="utf-8")
    wrong = run(main, ["recipes", "6ch_nosy"])
    assert wrong.exit_code == 2
    assert "Did you mean 6ch_noisy?" in wrong.stderr


def test_loading_needs_no_numerical_library():
    code = (
        "import sys, chime_bss; chime_bss.load_recipe('6ch_noisy');"
        "sys.exit(bool({'numpy', 'numba'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
