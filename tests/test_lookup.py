import pytest

from rdfkge import InputError
from rdfkge.graph.lookup import TermIndex
from rdfkge.names import iri
from support import EX, read, turtle

NAMED = {
    f"<{EX}ada>": "Ada Lovelace",
    f"<{EX}Q1>": "Star Trek: Voyager",
    "<http://other.org/ada>": "ADA",
    "<http://www.wikidata.org/entity/Q42>": "Douglas Adams",
    "<https://schema.org/knows>": "knows",
    iri("rdf:type"): "is a",
    "<urn:rdfkge:entity:/m/New%20York>": "New York",
}
TERMS, LABELS = list(NAMED), list(NAMED.values())


@pytest.mark.parametrize(
    ("position", "names"),
    [
        (0, [f"<{EX}ada>", f" {EX}ada ", ":ada", "Ada Lovelace", "ada lovelace"]),
        (1, ["Q1", "undeclared:Q1", "Star Trek: Voyager"]),
        (2, ["ADA", "dbo:ada"]),
        (3, ["wd:Q42", "Q42"]),
        (4, ["schema:knows"]),
        (5, ["a", "rdf:type", "type"]),
        (6, ["/m/New York", "New York"]),
    ],
)
def test_ways_to_name_a_term(position, names):
    prefixes, index = {"": EX, "dbo": "http://other.org/"}, TermIndex(TERMS, iter(LABELS))
    for name in names:
        assert index.find(name, "entity", prefixes) == position


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ada", f"the entity 'ada' is ambiguous; give one of <{EX}ada>, <http://other.org/ada>"),
        (":ada", "ambiguous"),
        ("wd:Q1", f"unknown entity 'wd:Q1'; did you mean <{EX}Q1>"),
        ("http://third.org/Q1", "unknown entity"),
        ("knws", "unknown entity 'knws'; did you mean <https://schema.org/knows>"),
        ("", "unknown entity ''$"),
    ],
)
def test_names_that_do_not_fit_one_term(name, message):
    with pytest.raises(InputError, match=message):
        TermIndex(TERMS, LABELS).find(name, "entity")


def test_the_first_file_to_declare_a_prefix_counts():
    second = turtle("@prefix : <http://other.org/> . @prefix my: <urn:my:> . :a :b my:c .", "second.ttl")
    prefixes = read(turtle(":a :b :c ."), second).prefixes
    assert (prefixes[""], prefixes["my"]) == (EX, "urn:my:")
