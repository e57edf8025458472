"""Whatever a file holds arrives as it was."""

import csv
import gzip
import json
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.sync.helpers import parquet

PARQUET_FILES = [
    *(
        f"parquet-testing/{name}.parquet"
        for name in ["alltypes_plain", "datapage_v2.snappy", "int32_decimal"]
    ),
    *(f"parquet-testing/{name}.parquet" for name in ["lz4_raw_compressed", "nulls.snappy", "single_nan"]),
    *(
        f"tlc/trip-data/green_tripdata_{month}.parquet"
        for month in ["2023-01", "2023-02", "2024-01", "2025-11"]
    ),
    "tlc/trip-data/yellow_tripdata_2025-01.parquet",
]
TLC_CSV_FILES = {
    "csv/green_tripdata_2020-10.csv.gz": 95_120,
    "csv/yellow_tripdata_2020-07.head.csv": 266,
    "csv/yellow_tripdata_2016-07.head.csv": 99,
    "csv/yellow_tripdata_2009-01.head.csv": 98,
    "misc/taxi_zone_lookup.csv": 265,
}


def plain(rows):
    return [tuple(bytes(value) if isinstance(value, memoryview) else value for value in row) for row in rows]


@pytest.mark.parametrize("path", PARQUET_FILES)
def test_outside_parquet_files_load_as_pyarrow_reads_them(files, test_data, path):
    stream, expected = files("parquet"), pq.read_table(test_data / path)
    stream.load("a.parquet", test_data / path)
    assert list(stream.types()) == expected.column_names
    assert plain(stream.rows()) == [tuple(row.values()) for row in expected.to_pylist()]


@pytest.mark.parametrize("path", TLC_CSV_FILES)
def test_tlc_csv_files_load_as_pythons_reader_reads_them(files, test_data, path):
    stream, file = files(), test_data / "tlc" / path
    with (gzip.open if file.suffix == ".gz" else open)(file, "rt", newline="") as text:
        header, *rows = filter(None, csv.reader(text))
    assert stream.load(file.name, file)["rowsSynced"] == TLC_CSV_FILES[path]
    assert stream.rows() == [tuple(row[: len(header)]) for row in rows]


@pytest.mark.parametrize(
    "case", ["comma_in_quotes", "empty", "escaped_quotes", "newlines_crlf", "simple", "utf8"]
)
def test_csv_spectrum_files_match_their_json_twins(files, test_data, case):
    stream = files()
    stream.load("a.csv", test_data / "csv-spectrum" / f"{case}.csv")
    expected = json.loads((test_data / "csv-spectrum" / f"{case}.json").read_text())
    assert [dict(zip(stream.types(), row, strict=True)) for row in stream.rows()] == expected


def test_every_kind_of_parquet_value_and_its_null_arrives(files):
    values = {
        "big": (pa.int64(), 2**53 + 1, "bigint"),
        "unsigned": (pa.uint64(), 2**64 - 1, "numeric"),
        "exact": (pa.decimal128(30, 10), Decimal("12345678901234567890.0123456789"), "numeric"),
        "moment": (pa.timestamp("ns"), datetime(2024, 1, 2, 3, 4, 5, 6), "timestamp without time zone"),
        "zoned": (
            pa.timestamp("ms", "Asia/Tokyo"),
            datetime(1969, 1, 2, tzinfo=UTC),
            "timestamp with time zone",
        ),
        "day": (pa.date32(), date(1, 1, 1), "date"),
        "clock": (pa.time32("ms"), time(23, 59, 1), "time without time zone"),
        "span": (pa.duration("s"), timedelta(hours=5), "interval"),
        "label": (pa.dictionary(pa.int8(), pa.string()), "007", "text"),
        "nested": (pa.struct({"tags": pa.list_(pa.string())}), {"tags": ["é", None]}, "jsonb"),
        "pairs": (pa.map_(pa.string(), pa.int64()), {"a": 2**60}, "jsonb"),
    }
    stream = files("parquet")
    stream.load(
        "a.parquet",
        parquet(**{name: pa.array([value, None], kind) for name, (kind, value, _) in values.items()}),
    )
    assert stream.types() == {name: kind for name, (_, _, kind) in values.items()}
    assert stream.rows() == [tuple(value for _, value, _ in values.values()), (None,) * len(values)]


def test_json_lines_keep_every_digit_and_every_spelling(files):
    stream = files("jsonl")
    stream.put("a.jsonl", '\ufeff{"id": "007", "day": "2024-01-02", "big": 9007199254740993, "mixed": 1}\r\n')
    stream.put("b.jsonl.gz", gzip.compress(b'{"big": 123456789012345678901234567890, "mixed": 0.5}\n\n{}'))
    stream.put("c.jsonl", '{"nested": {"a": [1, {"b": null}]}}\n{"nested": {"c": true}}\n')
    stream.sync()
    assert list(stream.types().values()) == ["text", "text", "numeric", "double precision", "jsonb"]
    assert stream.rows() == [
        ("007", "2024-01-02", 9007199254740993, 1, None),
        (None, None, 123456789012345678901234567890, 0.5, None),
        (None, None, None, None, None),
        (None, None, None, None, {"a": [1, {"b": None}]}),
        (None, None, None, None, {"c": True}),
    ]


def test_a_decimal_or_text_first_seen_in_row_a_million_widens_its_column(files):
    stream = files("jsonl")
    stream.load("a.jsonl", '{"a":1,"b":2}\n' * 999_999 + '{"a":0.5,"b":"two"}\n')
    assert stream.types() == {"a": "double precision", "b": "text"}
    assert stream.query("select a, b, count(*) from {} group by 1, 2 order by 1") == [
        (0.5, "two", 1),
        (1, "2", 999_999),
    ]


def test_any_header_becomes_a_column_of_its_own(files):
    long = "x" * 70
    headers = [
        "id",
        "id",
        "",
        '"; drop table t; --"',
        "select",
        f"{long}1",
        f"{long}2",
        "xmin",
        "_airbyte_meta",
        "%s",
        "名前",
    ]
    stream = files()
    stream.load("a.csv", ",".join(headers) + "\n" + ",".join(f"0{place}" for place in range(len(headers))))
    assert stream.rows() == [tuple(f"0{place}" for place in range(len(headers)))]
    assert list(stream.types())[:5] == ["id", "id_2", "column_3", "__drop_table_t____", "select"]


def test_headers_that_clean_to_one_name_do_not_trade_places(files):
    stream = files()
    stream.load("a.csv", "a b,a-b\nspace,dash\n")
    stream.load("b.csv", "a-b,a b\ndash,space\n")
    assert stream.rows() == [("space", "dash")] * 2


def test_header_only_and_empty_files_among_good_ones_are_harmless(files):
    stream = files()
    for file, content in {"a": "id,note\n", "b": "id\n1\n", "c": "", "d": "id"}.items():
        stream.put(file, content)
    stream.sync()
    assert stream.query("select id, note from {}") == [("1", None)]


@pytest.mark.parametrize(
    ("options", "content"),
    [
        ({}, '\ufeffa,b\r\n\r\n"é,1",\r\n'.encode()),
        ({"delimiter": r"\t", "encoding": "utf-16"}, "a\tb\né,1\t\n".encode("utf-16")),
        ({"encoding": "cp1252", "quote_char": "'"}, "a,b\n'é,1',\n".encode("cp1252")),
        ({"escape_char": "\\"}, "a,b\né\\,1,\n".encode()),
        (
            {"skip_rows_before_header": 2, "skip_rows_after_header": 1},
            'a "title\n\na,b\nm,s\n"é,1",\n'.encode(),
        ),
        (
            {"header_definition": {"header_definition_type": "User Provided", "column_names": ["a", "b"]}},
            '"é,1",'.encode(),
        ),
    ],
)
def test_csv_format_options_are_those_of_source_s3(files, options, content):
    stream = files(options=options)
    stream.load("a.csv", content)
    assert stream.query("select a, b from {}") == [("é,1", "")]


def test_an_irregular_row_deep_in_a_large_file_neither_loses_nor_repeats_rows(files):
    rows = [f"{number},some text to fill the file" for number in range(200_000)]
    rows[150_000] = '150000,"two\nlines"'
    stream = files()
    stream.load("a.csv", "id,note\n\n" + "\n".join(rows))
    assert stream.query("select count(*), count(distinct id) from {}") == [(200_000, 200_000)]
    assert stream.query("select note from {} where id = '150000'") == [("two\nlines",)]


def test_every_row_keeps_its_own_values_and_nulls_however_far_into_a_batch_it_is(files):
    rows = [
        (
            n,
            n % 3 == 0 if n % 7 else None,
            "é" * (n % 5) if n % 11 else None,
            b"\0" * (n % 4) if n % 13 else None,
        )
        for n in range(5000)
    ]
    stream = files("parquet")
    stream.load("a.parquet", parquet(**dict(zip("abcd", map(list, zip(*rows, strict=True)), strict=True))))
    assert plain(stream.rows()) == rows
