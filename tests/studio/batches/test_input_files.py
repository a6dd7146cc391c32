import pytest

from studio.errors import WrongCall
from studio.runner.batches import inputs
from studio.runner.batches.inputs import digest_of, read_inputs

SCHEMA = {
    "type": "object",
    "properties": {
        "messages": {"type": "array", "format": "messages"},
        "order_id": {"type": "string"},
        "count": {"type": "integer"},
        "price": {"anyOf": [{"type": "number"}, {"type": "null"}]},
        "urgent": {"type": "boolean"},
        "tone": {"enum": ["kind", "curt"]},
        "tags": {"type": "array", "items": {"type": "string"}},
        "other": {},
    },
}


def said(text):
    return [{"role": "user", "content": text}]


@pytest.fixture
def read(tmp_path):
    def read(content, name="in.csv", schema=SCHEMA):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_inputs(tmp_path / name, schema)

    return read


CLEAN = 'question,order_id,count,price,urgent\n"Où, et\n""quand""?",007,1200,2.5,true\n你好,,,1.234,false\n'
EXPECTED = [
    {"messages": said('Où, et\n"quand"?'), "order_id": "007", "count": 1200, "price": 2.5, "urgent": True},
    {"messages": said("你好"), "price": 1.234, "urgent": False},
]
GERMAN = (
    'Question;Order ID;count;price;urgent;\n"Où, et\n""quand""?";007;1.200;2,5;WAHR;\n;;;;;\n你好;;;1,234;FALSCH;\n\n'
)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("1200", '"1,200"').replace("true", "TRUE"),
        CLEAN.replace("1200", "1200.0"),
        GERMAN,
        f"sep=;\n{GERMAN}",
        GERMAN.replace(";", "\t").encode("utf-16"),
    ],
)
def test_a_table_gives_the_same_inputs_however_it_was_saved(read, content):
    found = read(content)
    assert [each.value for each in found] == EXPECTED
    assert digest_of(found) == digest_of(read(CLEAN))


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("in.csv", "text\nHello, you; there\n", {"messages": said("Hello, you; there")}),
        ("in.csv", "messages\n[urgent] Help\n", {"messages": said("[urgent] Help")}),
        ("in.csv", 'messages\n"[{""role"": ""user"", ""content"": ""Hi""}]"\n', {"messages": said("Hi")}),
        (
            "in.csv",
            'tone, tags, other, #note\nKind, "[""a""]", 12, mine\n',
            {"tone": "kind", "tags": ["a"], "other": 12},
        ),
        (
            "in.jsonl",
            '\ufeff\r\n{"price": null, "#id": 1, "other": "a\u2028b"}\r\n',
            {"price": None, "other": "a\u2028b"},
        ),
        ("in.csv", "ID,text,Expected answer\n1,Hi,Hello\n", {"messages": said("Hi")}),
        ("in.jsonl", '"Hi"', {"messages": said("Hi")}),
    ],
)
def test_what_a_row_may_hold(read, name, content, expected):
    assert [each.value for each in read(content, name)] == [expected]


def test_a_state_that_is_one_value_takes_any_one_column(read):
    assert [each.value for each in read("n\n1\n2\n", schema={"type": "integer"})] == [1, 2]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("in.csv", "text,cuont\na,1\n", "line 1, column 2: .*Did you mean 'count'"),
        ("in.csv", "Where is my parcel?\nAnd mine?\n", "line 1, column 1: .*first line must name the columns"),
        ("in.csv", "text,question\na,b\n", r"line 1, column 2 \(question\): Column 1 feeds messages too"),
        ("in.csv", 'text,count\n"a\nb",1\n\nc,1.5\n', r"line 5, column 2 \(count\): .* not a whole number"),
        ("in.csv", "text;price\na;1.234\n", r"line 2, column 2 \(price\): .* could be 1234 or 1.234"),
        ("in.csv", "count\n1.23457E+15\n", "line 2, .* lost digits"),
        ("in.csv", "price\n$3\n", "line 2, .* not a number"),
        ("in.csv", "price\n1e999\n", "line 2, .* too large"),
        ("in.csv", "urgent\nperhaps\n", "line 2, .* neither true nor false"),
        ("in.csv", "tone\nrude\n", 'line 2, .* one of "kind", "curt"'),
        ("in.csv", "tags\n[1]\n", "line 2, .* must be text"),
        ("in.csv", "count,text\n1,Hello, you\n", "line 2, column 3: This column has no name"),
        ("in.csv", "count,text\n1,Hello\nyou\n", "line 3, column 2: The row ends after 1 of 2 cells"),
        ("in.csv", 'count,text\n1,"Hello\n2,you\n', "line 2: A quoted cell does not end"),
        ("in.csv", "text\nfine\ncafé\n".encode("cp1252"), "line 3, column 4: This is not UTF-8"),
        ("in.csv", "text,count\na,1\nb,2\nTotal,3\n", "line 4, column 1: .* row of totals"),
        ("in.csv", "text\n", "holds no inputs"),
        ("in.jsonl", '{"count": 1}\n{"count": 2,}\n', "line 2, column 1[23]: .* comma after the last"),
        ("in.jsonl", '{"count": "1"}', "line 1: count: This must be a whole number"),
        ("in.jsonl", '{"messages": 1}', "line 1: messages: This must be a message"),
        ("in.jsonl", "[1]", "line 1: This must be a JSON object"),
        ("in.jsonl", '{"other": ' + "[" * 500 + "]" * 500 + "}", "line 1, .*nested"),
        ("in.xlsx", "PK", "save it as CSV UTF-8"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_wrong_or_ambiguous_file_is_refused_at_its_place(read, name, content, message):
    with pytest.raises(WrongCall, match=message):
        read(content, name)


def test_a_file_past_a_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(inputs, "MOST_ROWS", 2)
    with pytest.raises(WrongCall, match="over 2 rows"):
        read("count\n1\n2\n3\n")
    monkeypatch.setattr(inputs, "MOST_BYTES", 5)
    with pytest.raises(WrongCall, match="Split it"):
        read("count\n1\n")
