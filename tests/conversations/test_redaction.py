import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workscope.conversations.redaction import Redactor

CAUGHT = {
    "Write to ana.o'neil+x@mail.example.co.uk.": "Write to [email].",
    "邮箱是li.wei@example.cn谢谢": "邮箱是[email]谢谢",
    "jürgen@müller.de": "[email]",
    "Call (415) 555-0132 or 415.555.0132, or 1-800-555-0199.": "Call [phone] or [phone], or [phone].",
    "+44 20 7946 0958, +14155550132 and +1 (415) 555-0132": "[phone], [phone] and [phone]",
    "020 7946 0958 / 07700 900123 / 06 12 34 56 78": "[phone] / [phone] / [phone]",
    "my phone number is 4155550132": "my phone number is [phone]",
    "4111 1111 1111 1111, 5500-0000-0000-0004, 378282246310005": "[card], [card], [card]",
    "Pay DE89 3704 0044 0532 0130 00 or GB82WEST12345698765432 now": "Pay [bank account] or [bank account] now",
    "account number: 12345678, routing 021000021": "account number: [bank account], routing [bank account]",
    "SSN 078-05-1120; NI AB 12 34 56 C": "SSN [national id]; NI [national id]",
    "passport no. X1234567": "passport no. [national id]",
    "from 203.0.113.7:8080 and 2001:db8::8a2e:370:7334.": "from [ip address]:8080 and [ip address].",
    "key sk-proj-" + "a1B2" * 8: "key [secret]",
    "AKIA" + "IOSFODNN7EXAMPLE" + " ghp_" + "x9" * 18: "[secret] [secret]",
    "Authorization: Bearer abc123def456ghi789": "Authorization: Bearer [secret]",
    'password = "correct-horse"; my password is hunter2.': "password = [secret]; my password is [secret].",
    "-----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY-----\nok": "[secret]\nok",
    '{"password": "hunter2 two"}': '{"password": [secret]}',
    "mysql --password clipass1 -h db": "mysql --password [secret] -h db",
    "<Password>xmlpass1</Password>": "<Password>[secret]</Password>",
    "pay gb82west12345698765432": "pay [bank account]",
    "see corp.sharepoint.com/sites/hr/ana.": "see corp.sharepoint.com/[path].",
    "to=ann%40mail.example": "to=[email]",
    "我的电话号码是13812345678。": "我的电话号码是[phone]。",
    "postgres://ana:pw@db.example.org/payroll": "postgres://[secret]@db.example.org/[path]",
    "See [it](https://example.org/hr/ana?x=1), www.example.org/a.": (
        "See [it](https://example.org/[path]), www.example.org/[path]."
    ),
}
LEFT_ALONE = [
    "Revenue was 1,234,567.89 on 2025-03-04, up 12.5% from 1 100 000; pi is 3.141592653589793.",
    "Order 4111111111111112 at 1741082400000, 03/04/2025 10:15:30, ISBN 978-0-306-40615-7",
    "2019 2020 2021 2022, and 100 200 300 4000, and 100-200",
    "numpy==1.26.4.1, version 10.2.3.4, Chrome/120.0.6099.71, bind 127.0.0.1 or 0.0.0.0 mask 255.255.255.0",
    "@app.route('/x')\nx = a@b.dot(c); npm i react@18.2.0; logo@2x.png",
    "std::vector<int> v; a[1::2]; Face::add(); x = y+12345678",
    "password = input('Password: '); token = get_token(); api_key: str; max_token = 4096",
    "secret = os.environ['SECRET']; The password is wrong. pip install sk-learn-extras-for-all",
    'import "github.com/spf13/cobra"; use --password to log in; print("password: " + a1 + "!"); n%40.0',
    "123e4567-e89b-12d3-a456-426614174000 and #ff00aa and https://example.org",
]


@pytest.mark.parametrize(("text", "expected"), CAUGHT.items())
def test_catches(text, expected):
    assert Redactor().text(text) == expected
    assert Redactor().text(expected) == expected


@pytest.mark.parametrize("text", LEFT_ALONE)
def test_leaves_code_and_figures_alone(text):
    assert Redactor().text(text) == text


def test_own_patterns_may_use_python_syntax():
    assert Redactor([r"(?<=badge )\d+", "(?i)falcon"]).text("badge 77, FALCON 9") == "badge [redacted], [redacted] 9"


@given(st.lists(st.none() | st.lists(st.sampled_from([*CAUGHT, *LEFT_ALONE]) | st.text(), max_size=3).map(" ".join)))
def test_a_column_gives_the_same_as_each_text(texts):
    redactor = Redactor(["Order"])
    expected = [text and redactor.text(text) for text in texts]
    assert redactor.column(pl.Series(texts, dtype=pl.String)).to_list() == expected
