"""Reading a large N-Triples file quickly: its lines are cut into terms, and pyoxigraph parses each term only once."""

from pathlib import Path

import numpy as np
import pyoxigraph as ox

from rdfkge.errors import InputError
from rdfkge.graph.terms import Ids, Terms
from rdfkge.kernels import inlined, kernel
from rdfkge.stores.file_streams import chunks_of, whole_lines
from rdfkge.stores.rdf_parsing import Parsing, parse_chunks
from rdfkge.threads import slices

_BEFORE, _AFTER = np.frombuffer(b"<a:> <a:> ", np.uint8), np.frombuffer(b" .\n", np.uint8)
"""Around each distinct term, so that together they make a document."""
_SHORTEST_LINE = len(b"<> <> x.")
_LF, _CR, _SPACE, _DOT, _HASH, _OPEN, _CLOSE, _BLANK = b"\n\r .#<>_"
_IRREGULAR = -1


def read_regular_lines(path: Path, terms: Terms, most: int) -> Ids | None:
    """None if a line is wrong, or is not spaced as serialisers write it. Reading stops once it has over `most`."""
    document, starts, slots = np.empty(0, np.uint8), np.zeros(1, np.int64), np.empty(0, np.int32)
    hashes, count, parts, triple_count = np.empty(0, np.uint32), 0, [], 0
    try:
        for block in whole_lines(chunks_of(path), path):
            rows = np.empty((len(block) // _SHORTEST_LINE + 1, 3), np.int32)
            document = _with_room(document, starts[count] + len(block) + rows.size * (len(_BEFORE) + len(_AFTER)))
            starts, hashes = (_with_room(array, count + rows.size + 1) for array in (starts, hashes))
            if len(slots) < 2 * count + rows.size:
                slots = np.zeros(1 << int(3 * count + 2 * rows.size).bit_length(), np.int32)
                _rehash(hashes[:count], slots)
            written, count = _cut(np.frombuffer(block, np.uint8), (document, starts, hashes, slots), count, rows)
            if written == _IRREGULAR:
                return None
            parts.append(rows[:written].copy())
            if (triple_count := triple_count + written) > most:
                break
        chunks = (document[part].tobytes() for part in slices(starts[count], 1 << 20))
        texts = [
            str(quad)[len(_BEFORE) :] for quad in parse_chunks(chunks, ox.RdfFormat.N_TRIPLES, path, "a:", Parsing())
        ]
    except InputError:
        return None
    if len(texts) != count:
        return None
    return np.fromiter(map(terms.__getitem__, texts), np.int32)[np.concatenate(parts)]


def _with_room(array: np.ndarray, size: int) -> np.ndarray:
    if len(array) >= size:
        return array
    grown = np.empty(2 * size, array.dtype)
    grown[: len(array)] = array
    return grown


@kernel
def _rehash(hashes: Ids, slots: Ids) -> None:
    for number in range(len(hashes)):
        slot = hashes[number] & (len(slots) - 1)
        while slots[slot]:
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot] = number + 1


@inlined
def _number(text: Ids, table: tuple[Ids, Ids, Ids, Ids], count: int) -> int:
    """It is `count` if the text is new. A slot holds a number + 1."""
    document, starts, hashes, slots = table
    mixed = np.uint64(len(text))
    for byte in text:
        mixed = mixed * np.uint64(0x9E3779B97F4A7C15) + np.uint64(byte)
    code = np.uint32((mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xD6E8FEB86659FD93) >> np.uint64(32))
    slot = code & (len(slots) - 1)
    while slots[slot]:
        number = slots[slot] - 1
        if hashes[number] == code:
            known = document[starts[number] + len(_BEFORE) : starts[number + 1] - len(_AFTER)]
            differences = len(known) - len(text)
            for place in range(0 if differences else len(text)):
                differences |= known[place] ^ text[place]
            if not differences:
                return number
        slot = (slot + 1) & (len(slots) - 1)
    end = _put(_AFTER, document, _put(text, document, _put(_BEFORE, document, starts[count])))
    slots[slot], hashes[count], starts[count + 1] = count + 1, code, end
    return count


@inlined
def _put(text: Ids, document: Ids, start: int) -> int:
    for place in range(len(text)):
        document[start + place] = text[place]
    return start + len(text)


@inlined
def _find(text: Ids, start: int, first: int, second: int) -> int:
    """Either byte, or else the end."""
    place = np.uint64(start)
    while place < np.uint64(len(text)) and text[place] != first and text[place] != second:
        place += np.uint64(1)
    return np.int64(place)  # type: ignore[return-value]


@kernel
def _cut(block: Ids, table: tuple[Ids, Ids, Ids, Ids], count: int, rows: Ids) -> tuple[int, int]:
    """Gives the number of triples, and that of distinct terms so far."""
    written, start = 0, 0
    while start < len(block):
        end = _find(block, start, _LF, _CR)
        line, start = block[start:end], end + 1
        if not len(line) or line[0] == _HASH:
            continue
        subject_end = _find(line, 0, _CLOSE, _CLOSE) + 1 if line[0] == _OPEN else _find(line, 0, _SPACE, _HASH)
        predicate_end, last = _find(line, subject_end, _CLOSE, _CLOSE) + 1, len(line) - 1
        if predicate_end >= last or len(line) < _SHORTEST_LINE or (line[0] != _OPEN and line[0] != _BLANK):
            return _IRREGULAR, count
        if (
            line[subject_end] != _SPACE
            or line[subject_end + 1] != _OPEN
            or line[predicate_end] != _SPACE
            or line[last] != _DOT
        ):
            return _IRREGULAR, count
        ends = -1, subject_end, predicate_end, last - (line[last - 1] == _SPACE)
        for column in range(3):
            rows[written, column] = number = _number(line[ends[column] + 1 : ends[column + 1]], table, count)
            count += number == count
        written += 1
    return written, count
