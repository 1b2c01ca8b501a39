"""Dates in every spelling, against strftime, and times in other forms later."""

import datetime as dt
import re
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from imblearn_eus import TableEncoder
from imblearn_eus.exceptions import CellWarning
from tests.tables.columns import encode, fit, frame, parse, pd

RNG = np.random.default_rng(0)
TIMES = pd.Timestamp("2019-01-01") + pd.to_timedelta(RNG.integers(10**8, size=80), "s")
DAYS = TIMES.strftime("%Y-%m-%d").tolist()
NEW_YORK = pd.date_range("2024-01-01", periods=9, freq="5h", tz="America/New_York")


@pytest.mark.parametrize(
    "form",
    [
        *("%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%y", "%d.%m.%Y %H:%M", "%y-%m-%d"),
        *("%Y-%m-%d-%H:%M:%S", "%Y-%m-%d-%H.%M.%S", "%Y_%m_%d_%H_%M", "%Y-%m-%d %Hh%M"),
        *("%d%b%Y:%H:%M:%S", "%d%b%y:%H:%M:%S", "%d/%b/%Y:%H:%M:%S +0000", "%d-%b-%y"),
        *("%a, %d %b %Y %H:%M:%S GMT", "%a %b %d %H:%M:%S UTC %Y", "%A, %B %d, %Y"),
        *(
            "%m/%d/%Y %I:%M%p",
            "%b %d, %Y at %I:%M %p",
            "%H:%M %d/%m/%Y",
            "%d %B %Y %I%p",
        ),
        *("%b-%y", "%b %Y", "%m/%Y", "%Y-%m", "%Y-%b-%d", "%Y-%m-%dT%H:%M:%S.%fZ"),
        *("%Y年%m月%d日", "%Y年%m月%d日 %H時%M分", "%Y년 %m월 %d일", "%Y年%m月"),
        *("%Y:%m:%d %H:%M:%S", "[%d/%b/%Y:%H:%M:%S]", "Mo., %d.%m.%Y, %H:%M Uhr"),
        *("%d%b%y:%H:%M", "%m.%Y", "%G-W%V-%u", "%GW%V%u"),
        *("%Y%m%d", "%Y%m%d%H%M%S", "%Y%m%dT%H%M%SZ", "%Y%m%d %H:%M", "%Y. %m. %d."),
    ],
)
def test_a_column_is_read_as_strptime_reads_it(form):
    texts = [time.to_pydatetime().strftime(form) for time in TIMES]
    expected = [dt.datetime.strptime(text, form) for text in texts]
    assert parse(texts).tolist() == expected
    assert parse(texts, texts[:1]).tolist() == expected[:1]


@pytest.mark.parametrize(
    "text",
    [
        *(
            "January 31st, 2024",
            "31st of Jan. 2024",
            "31 janvier 2024",
            "31. Januar 2024",
        ),
        *(
            "2024/01/31 上午12:00",
            "2024-01-30 12:00 p. m. -1200",
            "31/01/2024 à 0h00",
            "31 de enero de 2024",
            "1/31/2024 12:00 a.m.",
            "2024-01-31T09:00:00+09:00",
        ),
        *("2024-01-31 00:00:00 America/New_York", "2024-01-31 01:00 (UTC+01:00)"),
        *("2024-01-30 19:00 EST", "Tue Jan 30 2024 20:30:00 GMT-0330 (Newfoundland)"),
    ],
)
def test_spellings_of_a_date(text):
    assert parse([text]).tolist() == [dt.datetime(2024, 1, 31)]


def test_integers_that_are_all_dates():
    numbers = TIMES.strftime("%Y%m%d").astype(int)
    assert_array_equal(parse(numbers), TIMES.normalize())
    assert_array_equal(
        parse(numbers, [np.nan, numbers[0]])[1], TIMES.normalize()[0].asm8
    )
    assert fit([*numbers, 20200132]).columns_["x"] == "numeric"


@pytest.mark.parametrize("form", ["%d%m%Y", "%m%d%Y"])
@pytest.mark.parametrize("dtype", [str, int, float])
@pytest.mark.parametrize("is_given", [False, True])
def test_digits_with_the_year_last_even_if_a_zero_is_lost(form, dtype, is_given):
    cells = TIMES.strftime(form).astype(dtype)
    found = parse(cells, date_format=form if is_given else None)
    assert_array_equal(found, TIMES.normalize())


def test_digits_with_the_year_last_may_have_odd_cells_or_come_back_year_first():
    cells = ["unknown", "unknown", *TIMES.strftime("%d%m%Y")]
    assert_array_equal(parse(cells)[2:], TIMES.normalize())
    assert parse(cells, [20121112]).tolist() == [dt.datetime(2012, 11, 12)]
    with pytest.warns(CellWarning, match="'31022020'"):
        assert fit([*cells, "31022020"]).columns_["x"].startswith("date")


def test_months_with_a_point_may_come_back_as_floats():
    months = TIMES.strftime("%m.%Y")
    assert_array_equal(parse(months, months.astype(float)), parse(months))


def test_numbers_that_only_end_in_a_year_are_no_dates():
    assert fit(RNG.integers(100, 3200, 80) * 10_000 + 2020).columns_["x"] == "numeric"


def test_widths_may_vary_as_excel_leaves_them():
    days = parse(["6/16/14", "05/11/2014", "3/17/13"]).astype("M8[D]").astype(str)
    assert days.tolist() == ["2014-06-16", "2014-05-11", "2013-03-17"]


@pytest.mark.parametrize(
    "years",
    [[1939, 1956, 1969, 1975], list(range(1925, 2006, 4)), [2019, 2024], [2021, 2035]],
)
def test_years_of_two_digits_stay_together(years):
    found = parse([f"16-Mar-{year % 100:02}" for year in years])
    assert pd.DatetimeIndex(found).year.tolist() == years


def test_the_ends_of_the_calendar():
    days = parse(["9999-12-31", "0001-01-01", "2024-01-31"]).astype("M8[D]").astype(str)
    assert days.tolist() == ["9999-12-31", "0001-01-01", "2024-01-31"]


@pytest.mark.parametrize("frequency", ["W", "M", "Q"])
def test_a_period_is_its_first_day_as_text_too(frequency):
    periods = pd.period_range("2022-01-03", periods=6, freq=frequency)
    assert_array_equal(parse(periods), periods.to_timestamp())
    assert_array_equal(parse(periods.astype(str)), periods.to_timestamp())


@pytest.mark.parametrize(
    "form", ["%qQ%y", "%qQ%Y", "Q%q '%y", "Q%q-%y", "%yQ%q", "Q%q%Y"]
)
def test_spellings_of_a_quarter(form):
    periods = TIMES.to_period("Q")
    assert_array_equal(parse(periods.strftime(form)), periods.to_timestamp())


def test_a_week_is_its_monday_in_the_year_that_iso_gives_it():
    weeks = parse(
        ["2020-W01", "2020-W53", "2021W1"], ["2020-W01", "2020-W53", "2021W1"]
    )
    days = weeks.astype("M8[D]").astype(str).tolist()
    assert days == ["2019-12-30", "2020-12-28", "2021-01-04"]
    with pytest.raises(ValueError, match="'2021-W53'"):
        parse(["2020-W01", "2020-W53"], ["2021-W53"])


def test_the_dates_in_json_from_dot_net():
    cells = ["/Date(1706659200000)/", r"\/Date(1706659200000+0100)\/", "/Date(-1000)/"]
    expected = [dt.datetime(2024, 1, 31)] * 2 + [dt.datetime(1969, 12, 31, 23, 59, 59)]
    assert parse(cells).tolist() == expected


def test_nordic_months():
    found = parse(["15 maj 2021", "3 augusti 2021", "24. desember 2021"])
    assert pd.DatetimeIndex(found).month.tolist() == [5, 8, 12]


@pytest.mark.parametrize(
    "cells",
    [
        ["10.2015", "11.2020", "12.5000", "10.2019"],
        ["10.2015", "11.2020", "13.2019", "10.2019"],
        ["1Q21", "2Q21", "7Q21", "3Q22"],
        ["Q101", "Q102", "Q201", "Q305"],
        [f"Q{part}-{item:02}" for part in range(1, 5) for item in range(1, 13)] * 3,
        ["1q21", "1q22", "2q31", "3q26", "4q12"],
        ["4410W12", "7315W03", "2019W40"],
        ["12.1950", "12.2031", "12.1987", "12.2002", "12.2010"],
        RNG.integers(21_012_001, 21_012_099, 300),
        RNG.integers(1, 29, 300) * 10**6 + 102_000,
    ],
)
def test_numbers_and_codes_that_resemble_periods_are_no_dates(cells):
    assert fit(cells).columns_["x"] in ("numeric", "categorical")


def test_ambiguous_dates_are_refused_and_either_advice_works():
    cells = ["01/01/2024", "01/02/2024", "3/4/24"]
    with pytest.raises(ValueError, match=r"month first: 2 .*row 1 '01/02") as caught:
        fit(cells)
    forms = re.findall("`date_format='(.*?)'`", str(caught.value))
    assert [parse(cells, date_format=f).tolist()[2].month for f in forms] == [4, 3]


def test_one_column_settles_the_order_of_another():
    X = pd.DataFrame(
        {"a": ["31/01/2024", "01/02/2024"], "b": ["01/03/2024", "01/04/2024"]}
    )
    out = TableEncoder().set_output(transform="pandas").fit_transform(X)
    assert out["b_month"].tolist() == [3, 4]


def test_both_orders_in_one_column_are_refused():
    mixed = [*TIMES[:50].strftime("%d/%m/%Y"), *TIMES[50:].strftime("%m/%d/%Y")]
    with pytest.raises(ValueError, match="not dates in the same form as the others"):
        fit(mixed)


def test_the_order_is_kept_for_rows_that_do_not_show_it():
    later = ["01/02/2024", dt.date(2024, 2, 1), "1 Feb 2024"]
    found = parse(["31/01/2024", "01/02/2024 10:30"], later)
    assert found.tolist() == [dt.datetime(2024, 2, 1)] * 3


@pytest.mark.parametrize("cell", ["01/02/2024", 45322, "45322.5", 1.7e18])
@pytest.mark.parametrize("words", [[], ["never"] * 2])
def test_a_date_in_a_form_that_fit_did_not_settle_is_refused(cell, words):
    with pytest.raises(ValueError, match="not dates in the same form as in fit"):
        parse(DAYS + words, [cell])


@pytest.mark.parametrize("cell", ["31012020", 31012020])
def test_a_given_format_makes_dates_of_what_fits_it(cell):
    assert parse([cell], date_format="%d%m%Y").tolist() == [dt.datetime(2020, 1, 31)]


def test_a_given_format_comes_before_the_usual_reading():
    assert parse(["2020-01-02"], date_format="%Y-%d-%m").tolist()[0].month == 2


def test_a_given_order_that_the_cells_contradict_is_refused():
    with pytest.raises(ValueError, match=r"not day first.*row 1 .*'%m/%d/%Y'"):
        fit(["01/02/2024", "02/13/2024", "03/04/2024"], date_format="%d/%m/%Y")


def test_odd_cells_among_dates_are_flagged():
    odd = ["01/05/2020 - 02/05/2020", "2024-02-30", "0000-00-00", "0000-00-00"]
    with pytest.warns(CellWarning, match=r"2 in column 'x' \(row 80 '01/05/2020 - "):
        out = encode(DAYS + odd)
    flags = out[["x_missing", "x_0000-00-00"]].to_numpy()[-5:].tolist()
    assert flags == [[0, 0], [1, 0], [1, 0], [0, 1], [0, 1]]


def test_unreadable_dates_are_not_dropped_in_silence():
    texts = TIMES.strftime("%Y/%j+%H:%M")
    with pytest.warns(CellWarning, match="seem to hold dates.*`date_format`"):
        fit(texts)
    assert_array_equal(parse(texts, date_format="%Y/%j+%H:%M"), TIMES.floor("min"))


@pytest.mark.parametrize("form", [lambda times: times, lambda times: times.astype(str)])
def test_times_may_change_their_zone_but_not_lose_or_gain_one(form):
    clock = NEW_YORK.tz_localize(None)
    for zone in "Asia/Seoul", "UTC":
        later = parse(form(NEW_YORK), form(NEW_YORK.tz_convert(zone)))
        assert_array_equal(later, clock + pd.Timedelta(hours=5))
    with pytest.raises(ValueError, match="no time zone, but had one in fit: 9"):
        parse(form(NEW_YORK), form(clock))
    with pytest.raises(ValueError, match="a time zone, but had none in fit: 9"):
        parse(form(clock), form(NEW_YORK))
    assert_array_equal(parse(form(clock.tz_localize("UTC")), form(clock)), clock)


def test_parts_and_columns_can_be_left_out():
    X = frame(TIMES).assign(end=TIMES[::-1], last=TIMES)
    encoder = TableEncoder(standardize=True)
    table = encoder._fit_parse(X)
    whole = pd.DataFrame(table.dense(), columns=encoder.get_feature_names_out())
    encoder._encoding = table.without({0: "the time"}, {2: {"trend", "month"}}).encoding
    names = encoder.get_feature_names_out()
    assert {"end_hour_sin", "last_trend", "last_days_since_end"} <= set(names)
    assert not [name for name in names if re.search("x|end_trend|end_month", name)]
    assert_array_equal(encoder.transform(X.drop(columns="x")), whole[names])
    assert encoder.columns_["x"] == "dropped (the time)"


def test_a_saved_median_that_is_no_date_is_refused():
    X = pd.DataFrame({"when": pd.date_range("2024", periods=9)})
    [column] = TableEncoder().fit(X)._encoding.columns
    with pytest.raises(ValueError, match="median of column 'when' is no date"):
        replace(column, median=10**30).check()
