import io

from engine.formats.csv_export import write_csv


def test_file_has_a_byte_order_mark(tmp_path):
    write_csv(tmp_path / "a.csv", ["state"], [["kühl"]])
    assert (tmp_path / "a.csv").read_bytes() == "state\nkühl\n".encode("utf-8-sig")


def test_pipe_in_a_code_page_gets_plain_utf_8():
    pipe = io.TextIOWrapper(io.BytesIO(), "cp1252", errors="replace", newline="")
    write_csv(pipe, ["policy"], [["Łukasz 李.csv"]])
    pipe.flush()
    assert pipe.buffer.getvalue() == "policy\nŁukasz 李.csv\n".encode()


def test_output_redirected_to_a_file_has_one_mark_at_its_start(tmp_path):
    for name in "李Ł":
        with (tmp_path / "a.csv").open("a", encoding="cp1252", newline="") as redirected:
            write_csv(redirected, [name], [])
    assert (tmp_path / "a.csv").read_bytes() == "李\nŁ\n".encode("utf-8-sig")
