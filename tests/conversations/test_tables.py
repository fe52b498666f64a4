import io
from datetime import UTC, datetime

import pytest
import xlsxwriter

from support.intake import chat, column, lines, take_content, texts, transcripts, write
from workscope.cli.intake_options import reading_settings
from workscope.conversations.ledger import stored_rejections
from workscope.conversations.tabular import ROW, read_table
from workscope.conversations.values import Values
from workscope.errors import UserError
from workscope.study.settings.intake import Reading

CLEAN = "conversation_id,role,text\n007,user,Café?\n08,user,Tea\n007,assistant,“Yes”\n"
EXPECTED = {"007": [("user", "Café?"), ("assistant", "“Yes”")], "08": [("user", "Tea")]}
MOMENT = datetime(2025, 3, 14, 15, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
        "Chat export, by user\n\n" + CLEAN.replace("\n08", "\n,,\n08") + "Total,,3\n",
        " Conversation ID ,ROLE,Text\n007,Human,Café?\n08, USER,Tea\n007,Copilot,“Yes”",
    ],
)
def test_ordinary_files_read_as_clean_ones(study, content):
    assert take_content(study, content).taken == 3
    assert sorted(transcripts(study).items()) == sorted(EXPECTED.items())


def test_a_workbook_with_a_cover_sheet_and_a_title(study):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "dd/mm/yy hh:mm", "remove_timezone": True}) as book:
        book.add_worksheet("Cover").write("A1", "About this export")
        sheet = book.add_worksheet()
        sheet.write("B2", "March")
        for number, row in enumerate([["ID", "Prompt", "Response", "Date"], [7, "Q", "A", MOMENT], ["Total", 1]], 4):
            sheet.write_row(f"B{number}", row)
    record = take_content(study, content.getvalue())
    assert transcripts(study) == {"7": [("user", "Q"), ("assistant", "A")]}
    assert column(study, "timestamp") == [MOMENT]
    assert stored_rejections(study).select("position", "reason").rows() == [(6, "it is a totals row")]
    assert "Cover" in record.warnings[0]


def test_unknown_columns_are_listed_with_the_flag_to_type(study):
    content = "Frage;Antwort;Wer\nWie?;So.;u1\n"
    with pytest.raises(UserError, match=r"--column prompt=HEADER.*Frage, Antwort, Wer"):
        take_content(study, content)
    study = study.with_settings(reading_settings(["prompt=frage", "response=Antwort", "user=Wer"], None))
    take_content(study, content)
    take_content(study, "prompt,response\nStill,read\n")
    assert texts(study) == [["Wie?", "So."], ["Still", "read"]]
    with pytest.raises(UserError, match="FIELD=HEADER"):
        reading_settings(["Frage"], None)


def test_rows_are_put_in_order_and_one_id_may_be_two_conversations(study):
    rows = ["1,10,user,c,u1", "1,1,user,a,u1", "1,2,bot,b,", "2,1,user,x,u1", "2,2,bot,y,", "2,1,user,z,u2"]
    take_content(study, "\n".join(["chat_id,turn,speaker,message,user", *rows]))
    assert texts(study) == [["a", "b", "c"], ["x", "y"], ["z"]]


def test_misshapen_and_cut_off_rows_are_rejected(study):
    record = take_content(study, 'prompt,response\na,b\nc,d,e\nf,g\nh,"cut\nof')
    assert texts(study) == [["a", "b"], ["f", "g"]]
    assert stored_rejections(study)["position"].to_list() == [3, 5]
    assert "cut off" in record.warnings[0]


def test_the_order_of_dates_comes_from_the_file_or_the_setting(study):
    ambiguous = "prompt,response,date\na,b,03/04/2025\n"
    with pytest.raises(UserError, match=r"--date-order.*reading\.date_order"):
        take_content(study, ambiguous)
    study = study.with_settings(reading_settings(None, "month-first"))
    take_content(study, ambiguous)
    take_content(study, "prompt,response,date\nc,d,03/04/2025\ne,f,25/04/2025\n")
    assert [moment.month for moment in column(study, "timestamp")] == [3, 4, 4]


def test_a_star_rating_is_not_taken_for_thumbs(study):
    record = take_content(study, "prompt,response,rating\na,b,1\nc,d,5\n")
    assert (column(study, "feedback"), column(study, "slice:rating")) == ([None, None], ["1", "5"])
    assert "scale" in record.warnings[0]


@pytest.mark.parametrize(
    "value",
    [
        *("2025-03-14T15:30:00Z", "2025-03-14 17:30+02:00", "2025/03/14 15:30", "2025-03-14 15:30:00 UTC"),
        *("3/14/2025 3:30 PM", "14/03/25 15:30", "14.03.2025, 15:30", "March 14, 2025 11:30 EDT"),
        *("Fri Mar 14 2025 16:30:00 GMT+0100 (Central European Time)", "/Date(1741966200000)/"),
        *(1741966200, "1741966200000", 1741966200.0, "45730,6458333"),
    ],
)
def test_times(value):
    assert Values(Reading(), pytest.fail).time(value) == MOMENT.timestamp() * 1e6


def test_the_zone_setting_and_values_that_cannot_be_read():
    warnings = []
    values = Values(Reading(time_zone="Europe/Berlin"), warnings.append)
    assert values.time("2025-03-14 16:30") == MOMENT.timestamp() * 1e6
    unreadable = ["soon", "15:30", "March 2025", "31/31/2025", 7, "2025-03-14 10:00 XYZ"]
    assert [values.time(value) for value in unreadable] == [None] * 6
    assert [values.thumb(value) for value in ("Thumbs-Up", -1.0, "FALSE", "", 0)] == ["up", "down", "down", None, None]
    assert len(warnings) == 7


def test_read_table_renames_and_numbers_rows(tmp_path):
    path = write(tmp_path / "t.csv", "Staff, 2025\n\nOCC CODE;Head Count\n 011 ;5\n\n12;\nTotal;5\n")
    table = read_table(path, {"soc_code": ["occ_code"]}, required=["soc_code"])
    assert table.to_dict(as_series=False) == {"soc_code": ["011", "12"], "head_count": ["5", None], ROW: [4, 6]}
    with pytest.raises(UserError, match=r"no column wage.*OCC CODE, Head Count"):
        read_table(path, ["occ_code", "wage"], required=["wage"])


@pytest.mark.parametrize(
    ("ratings", "thumbs", "warning"),
    [
        ([1, 3, 5], [None] * 3, "a scale"),
        ([1, -1, 5], ["up", "down", None], "a scale"),
        ([1, 0], ["up", None], "to -1"),
    ],
)
def test_one_star_is_no_thumb_in_json(study, ratings, thumbs, warning):
    record = take_content(study, lines(*(chat(f"q{rating}", "a", rating=rating) for rating in ratings)))
    assert column(study, "feedback") == thumbs
    assert warning in record.warnings[0]


def test_the_rows_of_a_sheet_that_is_not_understood_are_rejected(study):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        for name, header in (("March", ["prompt", "response"]), ("April", ["Frage", "Antwort"])):
            sheet = book.add_worksheet(name)
            for number, row in enumerate([header, [f"{name} 1", "a"], [f"{name} 2", "a"]]):
                sheet.write_row(number, 0, row)
    record = take_content(study, content.getvalue())
    assert (record.records, record.taken, record.rejected) == (4, 2, 2)
    assert "April" in record.warnings[0]
    assert "--column" in record.warnings[0]


@pytest.mark.parametrize("last", ["4,fourth,d", '4,"fourth",d'])
def test_a_stray_quote_costs_only_its_own_row(study, last):
    record = take_content(study, f'id,prompt,response\n1,first,a\n2,"second,b\n3,third,c\n{last}\n')
    assert (record.records, stored_rejections(study)["position"].to_list()) == (4, [3])
    assert texts(study) == [["first", "a"], ["third", "c"], ["fourth", "d"]]


def test_a_stray_quote_is_text_between_tabs(study):
    take_content(study, 'id\tprompt\tresponse\n1\t"first\ta\n2\tsecond\tb\n')
    assert texts(study) == [['"first', "a"], ["second", "b"]]


def test_the_lines_of_a_cell_that_is_cut_off_are_not_rows(study):
    record = take_content(study, 'id,prompt,response\n1,first,a\n2,second,"A list:\nred, green, blu')
    assert (texts(study), record.rejected) == ([["first", "a"]], 1)


def test_rows_with_a_placeholder_for_an_id_are_not_joined(study):
    take_content(study, "id,prompt,response\nN/A,first,a\nN/A,second,b\nNULL,third,c\nNULL,fourth,d\n")
    assert [len(messages) for messages in texts(study)] == [2, 2, 2, 2]


def test_an_instruction_keeps_its_input(study):
    take_content(study, lines({"instruction": "Translate", "input": "Good morning", "output": "Bonjour"}))
    assert texts(study) == [["Translate\n\nGood morning", "Bonjour"]]


def test_ids_that_number_the_rows_are_not_taken_for_conversations(study):
    with pytest.raises(UserError, match="--column id=HEADER"):
        take_content(study, "id,case,role,content\n1,a,user,q\n2,a,assistant,r\n")


def test_a_two_digit_year_that_may_be_a_day_is_doubted(study):
    assert "before 2020" in take_content(study, "prompt,response,date\nq,a,25/03/14\n").warnings[0]


@pytest.mark.parametrize(
    ("header", "up", "down", "neither"),
    [
        ("thumbs_up,thumbs_down", "1,0", "0,1", "0,0"),
        ("liked,disliked", "TRUE,FALSE", "FALSE,TRUE", "FALSE,FALSE"),
        ("Thumbs Up,Thumbs Down", "👍,", ",👎", ","),
        ("thumbs_up,thumbs_down", "x,", ",X", "no,no"),
        ("feedback,disliked", "up,", "down,", ","),
    ],
)
def test_a_column_for_each_thumb(study, header, up, down, neither):
    record = take_content(study, f"prompt,response,{header}\nq1,a,{up}\nq2,a,{down}\nq3,a,{neither}\n")
    assert (column(study, "feedback"), record.warnings) == (["up", "down", None], [])


def test_an_unknown_mark_in_a_thumb_s_column_is_warned_of(study):
    record = take_content(study, "prompt,response,thumbs_up,thumbs_down\nq1,a,WAHR,FALSCH\n")
    assert column(study, "feedback") == [None] and "left blank" in record.warnings[0]
