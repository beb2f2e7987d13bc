"""The public surface, which every later release must keep. Add to these lists, and never take from them."""

import inspect
from dataclasses import fields

import pytest

import dicesim
import dicesim.flows
from dicesim.analysis.results import Results
from dicesim.cli.main import app
from dicesim.cluster import cluster_file
from dicesim.games.monopoly_board.board_schema import BoardEntry, CardEntry, SquareEntry
from dicesim.games.monopoly_game.inputs.parameters import Holding, Player, Position, Strategy
from dicesim.store.ledger import Ledger
from dicesim.store.locations import open_storage
from dicesim.sweep import settings
from dicesim.sweep.loading import load_sweep
from dicesim.sweep.registry import builtin_model, builtin_names

OPTIONS = "trials=None, workers=None, scheduler=None, cluster=None, wait=600"
FUNCTIONS = {
    "best": "dataset, among, *, show=None, lowest=False, simulated=False, places=1, closest_to=None, "
    "within=None",
    "check": "dir",
    "effects": "dir, *, measure=None, show=None, where=None",
    "model": "function=None, /, *, compiled=None, perfect_information=False",
    "odds": "roll, params=None, measure=None, *, trials=None, learn=False",
    "open": "dir, measure=None, *, given=None, by=None, revision=None",
    "play": "function, params=None, seed=0, *, learn=False",
    "plot": "dataset, show=None, *, along=None, colour=None",
    "policy": "dir, *, where=None",
    "query": "dir, *, measure=None, show=None, where=None, versus=None, given=None, by=None, "
    "average_over=None, wide=None, revision=None",
    "run": f"sweep, out=None, *, {OPTIONS}, client=None, no_prefect=False, no_report=False, dry_run=False, "
    "trial_timeout=None",
    "trials": "dir, *, measure=None, where=None, given=None, revision=None",
}
FLOWS = {
    "build_report": "dir",
    "resume_sweep": f"dir, {OPTIONS}, no_report=False, dry_run=False, trust=False, trial_timeout=None",
    "run_sweep": f"sweep, out=None, {OPTIONS}, no_report=False, dry_run=False, add_trials=None, "
    "trial_timeout=None",
}
DICE_METHODS = {
    "d": "sides",
    "roll": "count sides",
    "choice": "faces weights",
    "shuffle": "items",
    "total": "roll",
    "chance": "probability",
    "draw": "bag",
    "decide": "options lowest sees player",
}
ODDS = """roll reading method expected_value std_dev probability at_least truncated
    trials expected_value_low expected_value_high why_not_exact notes learners learner_counts"""

RUN_FLAGS = (
    "--trials --workers --scheduler --cluster --wait --no-prefect --no-report --dry-run --trial-timeout"
)
COMMANDS = {
    "run": f"SWEEP --out {RUN_FLAGS}",
    "resume": f"DIR --trust {RUN_FLAGS}",
    "schedule": f"SWEEP --cron --timezone --add-trials --work-pool --out {RUN_FLAGS}",
    "schedules": "--pause --unpause --delete --format",
    "status": "DIR --revision --format",
    "query": "DIR --measure --show --where --versus --given --by --average-over --wide --revision --format",
    "best": "DIR --among --measure --show --where --lowest --simulated --places --format "
    "--given --by --average-over --revision --closest-to --within",
    "export": "DIR FILE --measure --show --where --revision",
    "diff": "DIR OTHER --measure --show --where --given --revision --format",
    "effects": "DIR --measure --show --where --format",
    "check": "DIR --format",
    "policy": "DIR --where --format --page",
    "report": "DIR",
    "history": "DIR --format",
    "merge": "DIR OTHERS",
    "prune": "DIR --keep --yes",
    "verify": "DIR",
    "replay": "DIR --where --range --find --measure --trust --format",
    "trials": "DIR --measure --where --given --revision --format",
    "odds": "ROLLS --at-least --at-most --exactly --set --measure --trials --format "
    "--learn --games --learners",
    "examples": "NAME",
}

SWEEP_KEYS = """model name seed trials precision sweep params thresholds exact paired find ask
    expect learn keep sample"""
CLUSTER_KEYS = "class options workers jobs"
PARAMETERS = {
    "dice": "roll",
    "mario-party": "character strategy turns target goal allies dice faces",
    "monopoly-game": """board players seats trading auctions free_parking starting_cash salary
        position max_rounds""",
    "monopoly-walk": """board rolls burn_in decks go_to_jail doubles_to_jail jail roll_after_jail_doubles
        take_chance sides count_by""",
}
NESTED_KEYS = {
    Player: "name strategy",
    Strategy: "preset reserve groups buying bidding building trading jail",
    Position: "turn players",
    Holding: "cash square in_jail jail_cards deeds buildings mortgaged",
    BoardEntry: "squares cards chance chest starting_cash salary jail_fine houses hotels",
    SquareEntry: "name kind group price house_cost rent tax",
    CardEntry: """advance_to back_to back nearest rent_times dice_times go_to_jail get_out_of_jail
        fine_or_chance cash each_player repairs""",
}

OUTCOME = "outcome threshold"
COORDINATES = {
    "dice": {"total": OUTCOME},
    "mario-party": {"spaces": OUTCOME, "coins": OUTCOME, "success": OUTCOME},
    "monopoly-game": {
        "wins": "player",
        "finish": "player",
        "wins_by_seat": "seat",
        "rounds": OUTCOME,
        "finished": OUTCOME,
    },
    "monopoly-walk": {
        "landings": "square square_name",
        "groups": "group",
        "rent": "group level",
        "payback": "group level",
        "square_rent": "square level square_name",
        "square_payback": "square level square_name",
    },
}
REQUIRED = {"dice": {"roll": "d6"}, "mario-party": {"character": "Mario"}}
TALLY_VARIABLES = """trials expected_value expected_value_low expected_value_high expected_value_exact
    expected_value_se std_dev std_dev_exact"""
OUTCOME_VARIABLES = f"""{TALLY_VARIABLES} counts truncated
    probability probability_low probability_high probability_exact
    at_least at_least_low at_least_high at_least_exact"""
ATTRIBUTES = (
    "format_version interval_version name measure measures model model_version seed complete sweep libraries"
)


def words(text):
    return set(text.split())


def call_form(function):
    """The parameters' names, order, kinds and defaults: all that a caller can depend on."""
    parameters = inspect.signature(function).parameters.values()
    return str(inspect.Signature([p.replace(annotation=p.empty) for p in parameters]))[1:-1]


def test_the_public_names_are_kept():
    assert set(dicesim.__all__) == {"Dice", "DicesimError", *FUNCTIONS}
    assert set(dicesim.flows.__all__) == set(FLOWS)
    assert issubclass(dicesim.DicesimError, Exception)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_keeps_its_parameters(name):
    assert call_form(getattr(dicesim, name)) == FUNCTIONS[name]


@pytest.mark.parametrize("name", FLOWS)
def test_a_flow_keeps_its_parameters(name):
    assert call_form(getattr(dicesim.flows, name).fn) == FLOWS[name]


def test_the_dice_keep_their_methods():
    methods = {name: getattr(dicesim.Dice, name) for name in dir(dicesim.Dice) if not name.startswith("_")}
    found = {name: " ".join([*inspect.signature(method).parameters][1:]) for name, method in methods.items()}
    assert found == DICE_METHODS


def test_odds_keep_their_attributes():
    assert {field.name for field in fields(dicesim.odds("d6"))} == words(ODDS)


def test_the_commands_keep_their_arguments_and_flags():
    found = {
        name: {argument.name for argument in app[name].assemble_argument_collection() if argument.show}
        for name in app
        if not name.startswith("-")
    }
    assert found == {name: words(flags) for name, flags in COMMANDS.items()}


def test_sweep_and_cluster_files_keep_their_keys():
    assert set(settings._KEYS) == words(SWEEP_KEYS)
    assert set(cluster_file._KEYS) == words(CLUSTER_KEYS)


def test_the_models_keep_their_parameters():
    found = {name: set(builtin_model(name).parameters.model_fields) for name in builtin_names()}
    assert found == {name: words(parameters) for name, parameters in PARAMETERS.items()}


@pytest.mark.parametrize("entry", NESTED_KEYS)
def test_players_positions_and_boards_keep_their_keys(entry):
    assert set(entry.model_fields) == words(NESTED_KEYS[entry])


@pytest.mark.parametrize("model", builtin_names())
def test_the_datasets_keep_their_variables_coordinates_and_attributes(model):
    sweep = load_sweep({"model": model, "trials": 1, "params": REQUIRED.get(model, {})})
    storage = open_storage("unrun")
    results = Results(storage, sweep.resolved, Ledger(storage))
    measures = COORDINATES[model]
    assert set(sweep.resolved.measure_names) == set(measures)
    assert results.dataset().attrs["measure"] == next(iter(measures))
    for measure, coordinates in measures.items():
        data = results.dataset(measure)
        assert set(data.data_vars) == words(OUTCOME_VARIABLES if coordinates == OUTCOME else TALLY_VARIABLES)
        assert set(data.coords) == words(coordinates)
        assert set(data.attrs) == words(ATTRIBUTES)
