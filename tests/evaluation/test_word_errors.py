import numpy as np
import pytest

from chime_bss.evaluation.significance import bootstrap_interval, paired_p_value
from chime_bss.evaluation.words import count_errors, normalise


@pytest.mark.parametrize(
    ("text", "normalised"),
    [
        ("  Hello,   WORLD! ", "hello world"),
        ("<NOISE> HE DIDN'T [laughter] GO", "he didn't go"),
        ("‘He didn’t,’ said 'the boys'", "he didn't said the boys"),
        ("twenty-five U. S. ships", "twenty five u s ships"),
        ("STRAẞE Cafe\u0301", "strasse café"),
        ("हिन्दी।", "हिन्दी"),
    ],
)
def test_normalisation(text, normalised):
    assert normalise(text) == normalised


@pytest.mark.parametrize(
    ("transcript", "hypothesis", "counts"),
    [
        ("A B C", "a, b c.", (0, 3)),
        ("a b c d", "a x c d e", (2, 4)),
        ("a b c", "", (3, 3)),
        ("<NOISE>", "two words", (2, 0)),
        ("", "", (0, 0)),
    ],
)
def test_errors_and_words_are_counted(transcript, hypothesis, counts):
    assert count_errors(transcript, hypothesis) == counts


def test_the_interval_is_the_binomial_one_for_one_word_utterances():
    errors = np.repeat([1, 0], [80, 320])
    margin = 100 * 1.96 * np.sqrt(0.2 * 0.8 / 400)
    interval = bootstrap_interval(errors, np.ones(400, int))
    assert interval == pytest.approx((20 - margin, 20 + margin), abs=0.3)


def test_the_paired_test_is_the_sign_test_for_equal_gaps():
    # Five gaps in one direction: two of the 32 ways to sign them are as extreme.
    errors = np.array([0, 90, 3, 41, 7])
    assert paired_p_value(errors, errors + 1) == pytest.approx(2 / 32, abs=0.01)
    assert paired_p_value(errors + 1, errors) == paired_p_value(errors, errors + 1)
    assert paired_p_value(errors, errors) == 1
