"""The quick reader of large N-Triples files against the general parser."""

import gzip
import re
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import rdfkge
from rdfkge.graph.terms import Terms
from rdfkge.stores import reading
from rdfkge.stores.ntriples import read_regular_lines
from support import CASES, read

IRIS = ["<urn:a>", "<urn:b#c>", "<urn:\\u0061>", "<urn:é>"]
LITERALS = ['"x"', '"a > b . # c"', '"\\u0078"', '"x"@EN', '"x"^^<http://www.w3.org/2001/XMLSchema#string>', '""']
NODES = [*IRIS, "_:a", "_:a.b"]
OBJECTS = [*NODES, *LITERALS, "<<( <urn:a> <urn:a> _:a )>>"]
MESS = ["", " ", "\t", ".", " .", "#", "\r", "\n", "<", ">", '"', "_", "<relative>", " <urn:g>", ".#", *OBJECTS]

regular = st.builds("{} {} {}{}".format, *map(st.sampled_from, (NODES, IRIS, OBJECTS, [" .", "."])))
damaged = st.builds(
    lambda line, at, mess: line[:at] + mess + line[at:], regular, st.integers(0, 40), st.sampled_from(MESS)
)


def spelled(terms, triples):
    numbers = {}
    text = "\n".join(dict.fromkeys(terms.lines(triples)))
    return re.sub(r"_:\w+", lambda label: f"_:{numbers.setdefault(label[0], len(numbers))}", text)


def both_ways(text):
    Path("data.nt").write_bytes(text.encode())
    quick = read_regular_lines(Path("data.nt"), terms := Terms(), 100)
    try:
        source = read("data.nt")
    except rdfkge.InputError:
        source = None
    return None if quick is None else spelled(terms, quick), source and spelled(source.terms, source.triples)


@given(
    st.lists(regular | st.sampled_from(["", "# a comment"]), max_size=8), regular, st.sampled_from(["\n", "\r\n", "\r"])
)
def test_regular_lines_are_read_as_the_parser_reads_them(lines, last, ending):
    quick, general = both_ways(ending.join([*lines, last]))
    assert quick == general is not None


@settings(max_examples=600)
@given(regular, damaged)
@example("<urn:a> <urn:a> <urn:a> .", "_:a.# <urn:a> <urn:a> .")
@example("<urn:a> <urn:a> <urn:a> .", '"x" <urn:a> <urn:a> .')
@example("<urn:a> <urn:a> <urn:a> .", "<urn:a> _:a <urn:a> .")
@example("<urn:a> <urn:a> <urn:a> .", "<urn:a> <urn:a> .")
def test_other_lines_are_read_alike_or_left_to_the_parser(first, line):
    quick, general = both_ways(f"{first}\n{line}\n")
    assert quick in (None, general)


def test_a_file_of_many_blocks():
    lines = [f'<urn:s{n % 50_021}> <urn:p{n % 7}> "{n * n % 300_007}" .\n' for n in range(300_000)]
    Path("data.nt.gz").write_bytes(gzip.compress("".join(lines).encode(), 1))
    triples = read_regular_lines(Path("data.nt.gz"), terms := Terms(), 10**6)
    assert [f"{line} .\n" for line in terms.lines(triples)] == lines
    assert 1000 < len(read_regular_lines(Path("data.nt.gz"), Terms(), 1000)) < len(lines)


def test_a_large_files_errors_name_their_line(monkeypatch):
    expected = read(CASES / "bad-lines.nt", lenient=True)
    monkeypatch.setattr(reading, "WORTH_A_KERNEL", 0)
    with pytest.raises(rdfkge.InputError, match=r"bad-lines\.nt is not valid.*line \d"):
        read(CASES / "bad-lines.nt")
    assert read(CASES / "bad-lines.nt", lenient=True).fingerprint == expected.fingerprint
