from hypothesis import given
from hypothesis import strategies as st

from raycorpus.text.passages import cut_passages, find_passages
from raycorpus.text.texts import Texts


def passages(text, min_units=3):
    found, _ = find_passages(Texts(["另一篇", text]), min_units)
    return [(text[start:end], digest) for row, start, end, digest in found.tolist() if row]


def test_passages_are_long_lines_and_paragraphs_outside_fenced_code():
    text = "版权所有\n\n首页\n新闻\n \n```sh\nmake all install\n\n~~~\n```\n```a b c```\n}"
    wanted = ["版权所有", "首页\n新闻", "```a b c```", "```a b c```\n}"]
    assert [passage for passage, _ in passages(text)] == wanted


def test_hashes_ignore_case_width_and_spaces_but_not_digits():
    lines = passages("All rights 2020.\n\n  ａll RIGHTS 2020. \n\nAll rights 2021.")
    assert lines[0][1] == lines[1][1] != lines[2][1]


def test_cutting_leaves_the_layout_as_if_the_passage_had_never_been_there():
    assert cut_passages("a\n\nX\n\nb", [(3, 4)]) == ("a\n\nb", [(3, 6)])
    assert cut_passages("a\nX\n\nb", [(2, 3)])[0] == "a\n\nb"
    assert cut_passages("X\n\na\n\nX\nY\n", [(0, 1), (6, 9), (6, 7), (8, 9)])[0] == "a"


def test_a_line_of_a_hard_wrapped_sentence_stays():
    text = "The agency said that it\nhad cut the rating of\nthe bank."
    assert cut_passages(text, [(0, 23), (46, 55)]) == (text, [])


@given(st.lists(st.sampled_from(["", "Keep me here", "Drop 这一行", "短"])))
def test_exactly_the_chosen_lines_go_and_the_cuts_account_for_the_change(lines):
    text = "\n".join(lines)
    found, _ = find_passages(Texts([text]), 3)
    spans = [
        (start, end) for _, start, end, _ in found.tolist() if text[start:end] == "Drop 这一行"
    ]
    left, cuts = cut_passages(text, spans)
    assert list(filter(None, left.split("\n"))) == [x for x in lines if x and "Drop" not in x]
    assert left == "".join(c for i, c in enumerate(text) if not any(a <= i < b for a, b in cuts))
