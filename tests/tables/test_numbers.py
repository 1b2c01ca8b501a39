"""Numbers in every spelling, with words among them, and in other forms later."""

import datetime as dt
import re

import numpy as np
import pytest

from imblearn_eus import TableEncoder
from imblearn_eus._tables.numbers import are_plain
from imblearn_eus.exceptions import CellWarning
from tests.tables.columns import encode, fit, frame, parse, pd

MANY = [str(n % 20) for n in range(200)]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1.234,5", "-0,5", "7"], [1234.5, -0.5, 7]),
        (["1,234.5", "1,00,000"], [1234.5, 100_000]),
        (["1,234,567", "1,200"], [1_234_567, 1200]),
        (["1\u202f200", "3\u00a0400,5"], [1200, 3400.5]),
        (["1\u2019200.5", "\u22123"], [1200.5, -3]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["1.560", "2.125"], [1.56, 2.125]),
        (["0.125", "1.679", "950", "12.400"], [0.125, 1.679, 950, 12.4]),
        (["1", "1.125", "12"], [1, 1.125, 12]),
        (["$1,200.50", "-$3", "($4)"], [1200.5, -3, -4]),
        (["$1,200", "$950", "7"], [1200, 950, 7]),
        (["5%", "6.5 %", "0"], [5, 6.5, 0]),
        ([f"{n} kg" for n in range(12)], list(range(12))),
        (["1 year", *(f"{n} years" for n in range(2, 13))], list(range(1, 13))),
        (["01:30", "1 days 00:00:01.5"], [5400, 86401.5]),
        (["2h 50m", "19h", "5m", "45m"], [10_200, 68_400, 300, 2700]),
        (["1 hr 30 min", "2 days, 3 hours", "1m 2.5s"], [5400, 183_600, 62.5]),
        (["1h 5m", "-0h 30m", "-5m", "+2m"], [3900, -1800, -300, 120]),
        (["PT1H30M", "PT45S", "P1DT2H", "P2D"], [5400, 45, 93_600, 172_800]),
        ([f"{n}m" for n in range(12)], list(range(12))),
        ([f"{n}+" for n in range(500, 5, -7)], list(range(500, 5, -7))),
        ([f"<{n},5 kg" for n in range(40)], [n + 0.5 for n in range(40)]),
        ([f"${n:,}+" for n in range(900, 9000, 99)], list(range(900, 9000, 99))),
        (["12:30 AM", "1:00 pm"], [1800, 46_800]),
        (["€500K", "€1.5M", "€0", "€75"], [5e5, 1.5e6, 0, 75]),
        (["12.5-", "3.25"], [-12.5, 3.25]),
        (["$(4.50)", " $ (1,200.25)", "$3.00"], [-4.5, -1200.25, 3]),
        (["(128,76) €", "\u20135,25 €", "3,50 €"], [-128.76, -5.25, 3.5]),
        (["14825,-", "12,50", "7,--"], [14825, 12.5, 7]),
        (["CHF 20.\u2013", "CHF 12.50"], [20, 12.5]),
        (["$2707/month", "$950.50/month"], [2707, 950.5]),
        (["5:29", "45:10", "59:59", "1:02:03"], [329, 2710, 3599, 3723]),
        (["9:30", "17:05", "8:15:30"], [34_200, 61_500, 29_730]),
        *(
            ([f"{n}{u}" for n in range(12)], list(range(12)))
            for u in (" m²", " sq ft", " sq. ft.", "円")
        ),
        ([dt.time(1, 30), dt.time(0, 0, 2)], [5400, 2]),
        (pd.Series([dt.timedelta(1), dt.timedelta(0, 2)], dtype=object), [86400, 2]),
        ([0.0, 1.0, 2.0, "3+"], [0, 1, 2, 3]),
        (["1.5", "<0.5", "3.5", "2.5", "5 or more"], [1.5, 0.5, 3.5, 2.5, 5]),
        (["1,5", "< 0,5", "3,5", "2,5", "2 to 4"], [1.5, 0.5, 3.5, 2.5, 3]),
        ([*MANY, "30+"], [*map(int, MANY), 30]),
    ],
)
def test_spellings_of_numbers(cells, numbers):
    assert parse(cells).tolist() == numbers


@pytest.mark.parametrize("word", ["some", "T", ".", "-", "10, 12", "n.d.", np.inf])
def test_a_recurring_word_gets_a_flag_and_the_numbers_stay(word):
    out = encode(["1", "2", "5", word, word, None])
    assert out.to_dict("list") == {
        "x": [1, 2, 5, 2, 2, 2],
        "x_missing": [0, 0, 0, 0, 0, 1],
        f"x_{str(word).lower()}": [0, 0, 0, 1, 1, 0],
    }


@pytest.mark.parametrize("cell", ["#DIV/0!", "one", "2,5", "5 kg", "12o", "inf"])
def test_a_stray_cell_counts_as_missing_and_is_named_once(cell):
    X = frame([*MANY, "0.5", "1.5", cell]).rename(index={202: "last"})
    with pytest.warns(CellWarning, match=re.escape(f"(row 'last' {cell!r})")) as caught:
        encoder = TableEncoder().fit(X)
    assert encoder.transform(X)[-1].tolist() == [9, 1, 1]
    advised = re.search(r"`missing=\['(.*)'\]`", str(caught[0].message))[1]
    assert TableEncoder(missing=[advised]).fit_transform(X)[-1].tolist() == [9, 1, 1]


def test_a_new_word_is_refused_unless_the_column_had_words():
    with pytest.raises(ValueError, match=r"as all were in fit: 1 .*row 1 'many'"):
        encode(MANY, ["1", "many"])
    with pytest.warns(CellWarning, match="row 1 'many'"):
        assert encode([*MANY, "some", "some"], ["1", "many"])["x"].tolist() == [1, 9.5]


@pytest.mark.parametrize(
    ("fitted", "later"),
    [
        (["12.5%", "5%"], ["0.125"]),
        (["12.5%", "5%"], [0.125]),
        (["12,5 %", "5 %", "6 %", "some", "some"], [0.125, "some"]),
        ([0.125, 0.05], ["12.5%"]),
        ([*MANY, "some", "some"], ["1,5"]),
        (["$5", "$6"], ["€5"]),
        (["01:30:00", "02:00:00"], [0.0625]),
        (["01:30:00", "02:00:00"], ["0.0625"]),
        (pd.to_timedelta([1, 2], "h"), [3_600_000_000_000]),
        ([60, 90], pd.to_timedelta([1], "h")),
        ([60, 90], ["01:00:00"]),
        ([60, 90], pd.to_datetime(["2024-01-31"])),
    ],
)
def test_numbers_that_could_be_on_another_scale_are_refused(fitted, later):
    with pytest.raises(ValueError, match=r"same form as in fit: 1 in column 'x'"):
        encode(fitted, later)


def test_a_column_of_per_cents_may_come_back_empty():
    assert encode(["5%", "7%"], [np.nan])["x"].tolist() == [6]


@pytest.mark.parametrize(
    "cells",
    [["950", "1.679", "12.400"], ["950", "1.679", "3.215"], ["1", "1,679", "3,400"]],
)
def test_an_ambiguous_mark_is_refused_and_either_advice_works(cells):
    with pytest.raises(ValueError, match=r"means 1\.679, or .* means 1679") as caught:
        fit(cells)
    for advice, number in zip(
        str(caught.value).split(", or "), [1.679, 1679], strict=True
    ):
        marks = dict(re.findall(r"`(\w+)='(.)'`", advice))
        assert parse(cells, **marks)[1] == number


def test_decimals_elsewhere_do_not_settle_points_that_look_like_thousands():
    X = pd.DataFrame({"a": ["950", "1.679", "12.400"], "b": ["0.5", "1.5", "2"]})
    with pytest.raises(ValueError, match="could be a decimal mark or a thousands"):
        TableEncoder().fit(X)


@pytest.mark.parametrize(
    ("price", "rate"), [("1.560", "0,5"), ("1,560", "0.5"), ("1,560", 0.5)]
)
def test_one_column_settles_the_marks_of_another(price, rate):
    X = pd.DataFrame({"price": [price, "980"], "rate": rate})
    assert TableEncoder().fit_transform(X).tolist() == [[1560, 0.5], [980, 0.5]]


def test_columns_may_differ_in_their_marks():
    X = pd.DataFrame({"a": ["1,5", "2"], "b": ["1.5", "2"]})
    assert TableEncoder().fit_transform(X).tolist() == [[1.5, 1.5], [2, 2]]


def test_the_marks_are_kept_for_later_rows():
    assert parse(["1.560", "980"], ["1.560", 2.5], thousands=".").tolist() == [
        1560,
        2.5,
    ]
    with pytest.raises(ValueError, match=r"'1\.5'.* such as '1\.234,5'"):
        parse(["1.560", "980"], ["1.5"], thousands=".")


def test_many_cells_in_another_unit_are_refused_and_the_advice_works():
    cells = [f"{n} kg" for n in range(12)] + [f"{n} lb" for n in range(5)]
    with pytest.raises(ValueError, match=r"5 in column 'x' \(row 12 '0 lb'"):
        fit(cells)
    assert fit(cells, kinds={"x": "categorical"}).columns_["x"] == "categorical"


@pytest.mark.parametrize("cell", ["?", "-999", "-999.00", -999])
def test_marks_of_a_missing_cell(cell):
    assert encode([1, cell, 3], missing=["-999"])["x"].tolist() == [1, 2, 3]


def test_an_array_with_infinity_is_refused():
    with pytest.raises(ValueError, match=r"infinity: 1 in column 0 \(row 1 'inf'\)"):
        TableEncoder().fit([[1.0], [np.inf]])


def test_only_what_any_parser_reads_rightly_is_plain():
    assert are_plain(["1.5", "", "2e3", "0.125", "1.679"])
    for cells in ["007"], ["1" * 17], ["1.679", "950"], ["1,5"], ["1_0"]:
        assert not are_plain(cells)


def test_a_few_lettered_numbers_are_no_multiples():
    with pytest.warns(CellWarning, match="'12B'"):
        assert np.nanmax(parse([*(str(n % 50) for n in range(300)), "12B", "7K"])) == 49


def test_unreadable_amounts_are_not_dropped_in_silence():
    with pytest.warns(CellWarning, match="seem to hold amounts"):
        fit([f'="{n}.25"' for n in range(50)])


def test_thousands_that_a_reader_took_for_decimals_are_refused():
    old = ["1.234,50", "29.597", "950"]
    assert parse(old, [1234.5, 29597.0]).tolist() == [1234.5, 29597]
    with pytest.raises(ValueError, match="marked thousands in fit"):
        parse(old, [29.597])


def test_no_mark_is_advised_that_another_column_contradicts():
    X = pd.DataFrame({"spend": "453.81", "income": ["950", "6.640", "13.762"]})
    with pytest.raises(ValueError, match="or take it out of this column if it means"):
        TableEncoder().fit(X)


@pytest.mark.parametrize(
    "forms", [("{}+ days", "{}+ years"), ("<{}", ">{}"), ("over {}", "under {}")]
)
def test_many_bounds_stay_apart_if_their_units_or_signs_differ(forms):
    cells = [form.format(n) for n in range(1, 61) for form in forms] * 4
    assert fit(cells).columns_["x"] == "categorical"
