"""A file that a game opens for writing is still an input, if the game reads what it held before."""

import pytest

from dicesim.core.errors import DicesimError
from dicesim.own_game.loading.loaded import forget_loaded_games
from tests.own_game.test_dependencies import game, mean_on_a_new_worker, tried, write

READS = {
    "a+": "with open(HERE / 'bonus.txt', 'a+') as file:\n    file.seek(0)\n    TEXT = file.read()\ndel file",
    "r+": "with open(HERE / 'bonus.txt', 'r+') as file:\n    TEXT = file.read()\ndel file",
    "touched": "open(HERE / 'bonus.txt', 'a').close()\nTEXT = (HERE / 'bonus.txt').read_text()",
    "descriptor": "TEXT = os.read(os.open(HERE / 'bonus.txt', os.O_RDWR), 9)",
}


@pytest.mark.parametrize("way", READS)
def test_an_edit_changes_the_key_and_the_old_key_cannot_play_the_new_file(way):
    write(game_py=game("TEXT", READS[way]), bonus_txt=0)
    old_key, old_rules = tried()
    write(bonus_txt=100)
    new = tried()
    assert new[0] != old_key
    assert mean_on_a_new_worker(*new) == 103.5
    with pytest.raises(DicesimError, match=r"both reads and writes .*bonus\.txt"):
        old_rules.guarded(forget_loaded_games)
        old_rules.guarded(old_rules.plain_trials, old_key, 0, 10)


@pytest.mark.parametrize("mode", ["a", "a+"])
def test_a_log_is_no_input(mode):
    write(game_py=game("0", f"with open(HERE / 'log.txt', {mode!r}) as log:\n    log.write('x')"), log_txt="")
    assert tried()[0] == tried()[0]
