import pytest

from raycorpus.text.answers import check_answer

RIGHT = [
    ("3 * 6 = 18\n#### 18", "She makes 9 * 2 = 18.\n#### 18"),
    ("So the answer is $1,000.00.", "1000"),
    ("先算 3+4，所以答案是７元。共用了2步。", "7"),
    ("答：一共有12个苹果。", "12"),
    ("答案：x = -3", "-3"),
    ("答案是-3", "-3"),
    (r"Thus $\boxed{\frac{1}{2}}$, after 3 steps", "0.5"),
    (r"\boxed{1{,}250}", "1250"),
    (r"\boxed{\dfrac{\sqrt{2}}{2}}", r"\frac{\sqrt{2}}{2}"),
    ("<answer>\nParis\n</answer>", "paris"),
    ("The answer is 5. Wait, no.\n**Final answer:** 6", "6"),
    ("A 不对，故选C。", "C"),
    ("The answer is (B) because A is wrong", "b"),
    ("答案：A、C", "CA"),
    ("答案是北京，因为它是首都。", "北京"),
    ("#### 1. Add them\nHe has 3 and buys 4, so he has 7 apples.", "7"),
    ("The answer is 25%", "25%"),
    ("0", "0"),
]
WRONG = [
    ("18 is tempting.\n#### 180", "18"),
    ("The answer is -18", "18"),
    ("The answer is 18.5", "18"),
    ("The answer is 18 or 19", "18"),
    ("答案是18,19", "18"),
    ("The answer is not 18", "18"),
    ("答案是3万", "3"),
    (r"\boxed{2\sqrt{2}}", "2"),
    ("答案：A或B", "A"),
    ("The answer is Berlin", "B"),
    ("答案是南京，不是北京", "北京"),
    ("I get 18 at first.\nI cannot finish.", "18"),
    ("#### 1/0", "1"),
    ("#### " + "9" * 9000, "9"),
    ("", "1"),
]


@pytest.mark.parametrize(("solution", "expected"), RIGHT)
def test_right_answers_pass(solution, expected):
    assert check_answer(solution, expected)[0]


@pytest.mark.parametrize(("solution", "expected"), WRONG, ids=lambda text: text[:30])
def test_wrong_answers_fail(solution, expected):
    assert not check_answer(solution, expected)[0]
