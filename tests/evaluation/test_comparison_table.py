from chime_bss.evaluation import markdown
from chime_bss.evaluation.report import as_json, as_table
from chime_bss.evaluation.scores import Score, oracle


def system(sets, errors, sdr=1.0):
    words = [10, 30, 10]
    return [
        Score(name, f"u{i}", sdr=sdr + i, errors=errors[i], words=words[i])
        for i, name in enumerate(sets)
    ]


def cells(table):
    return [[cell.strip() for cell in line[1:-1].split(" | ")] for line in table.splitlines()]


def test_environments_are_pooled_as_in_the_paper_and_wer_pools_words():
    sets = ["dt05_bus_real", "dt05_caf_real", "et05_bus_simu"]
    rows = cells(as_table({"a": system(sets, [5, 3, 1]), "b": system(sets, [5, 3, 1], sdr=4)}))
    assert rows[0] == ["Measure", "System", "dt05_real", "et05_simu", "All", "95 % interval", "p"]
    assert rows[2] == ["WER %", "a", "20.0", "10.0", "18.0", "10.0 to 50.0", ""]
    assert rows[3][-1] == "1.0000"
    assert rows[5] == ["SDR dB", "b", "4.50", "6.00", "5.00", "", ""]
    assert len(rows) == 6


def test_one_chime_set_is_shown_by_environment():
    sets = ["dt05_bus_simu", "dt05_caf_simu", "dt05_caf_simu"]
    header = cells(as_table({"a": system(sets, [0, 0, 0])}))[0]
    assert header[2:] == ["dt05_bus_simu", "dt05_caf_simu", "All", "95 % interval"]


def test_one_utterance_has_no_interval():
    assert cells(as_table({"a": system("x", [5])}))[2] == ["WER %", "a", "50.0", "-"]


def test_json_has_totals_sets_and_utterances():
    found = as_json({"a": system("xxy", [5, 3, 1]), "b": system("xxy", [0, 0, 0])})
    assert (found["a"]["all"]["errors"], found["a"]["all"]["words"]) == (9, 50)
    assert "p" not in found["a"]["all"]
    assert 0.2 < found["b"]["all"]["p"] < 0.3
    assert found["a"]["sets"]["x"]["wer"] == 20
    assert [row["utterance"] for row in found["b"]["utterances"]] == ["u0", "u1", "u2"]


def test_the_oracle_takes_the_better_hypothesis_of_each_utterance():
    best = oracle(system("xxy", [5, 3, 1]), system("xxy", [0, 9, 1], sdr=7))
    assert [(score.errors, score.sdr) for score in best] == [(0, 7), (3, 2), (1, 9)]


def test_names_stay_text():
    table = markdown.table(["Name", "n"], [["a|b\n<i>*c*\x1b[0m 6ch_best", "1"]])
    assert table.splitlines()[2] == r"| a\|b\\n\<i>\*c\*\\x1b\[0m 6ch_best |   1 |"
