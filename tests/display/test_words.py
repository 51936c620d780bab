import re
from pathlib import Path

import pytest

from rosenblatt.display.document import amount
from rosenblatt.wording import particles, words
from rosenblatt.wording.words import Words


@pytest.mark.parametrize(
    "expected",
    [
        "뉴런으로",
        "나무로",
        "직렬로",
        "'이탈'로",
        "curves로",
        "3으로",
        "17로",
        "2.5로",
        "100으로",
        "5%로",
        "SVM으로",
        "뉴런(직선 하나)으로",
    ],
)
def test_a_particle_suits_the_last_sound(expected):
    assert particles.attached(re.sub("으?로$", "", expected), "(으)로") == expected


def test_a_template_gets_its_particle_and_a_users_text_stays_as_it_is():
    say = Words("ko")
    assert "'칠'은 " in say("bad_hidden", value="칠") and "'a(으)로'는 " in say("bad_hidden", value="a(으)로")


def test_every_open_particle_follows_a_field():
    open_particle = re.compile(r"\(으\)|\(이\)[가-힣]|[을를은는이가과와]\([을를은는이가과와]\)")
    for path in Path(words.__file__).parent.glob("*.toml"):
        assert not open_particle.findall(words._FIELD_WITH_PARTICLE.sub("", path.read_text("utf-8"))), (
            path.name
        )


def test_numbers_have_an_exponent_only_if_they_are_extreme():
    assert Words("ko")("scores_amount", r2=0.5, rmse=70_153.0) == "R² 0.500(RMSE 70,150)"
    assert [amount(value) for value in (0.000012, -2e14, 2e15)] == [
        "0.000012",
        "-200,000,000,000,000",
        "2e+15",
    ]
