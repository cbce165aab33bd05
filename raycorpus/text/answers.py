"""Finds the final answer of a generated solution and compares it with the right one.

Answers are compared as numbers, option letters or normalised text. Nothing is evaluated.
"""

import re
from fractions import Fraction

from raycorpus.text.normalize import normalize

_LONGEST_ANSWER = 1000
_MARKER = re.compile(
    r"\\(?:boxed|fbox) ?\{|<answer>|(?<![#\w])#### "
    r"|(?:答案|故选|应选)(?:应该?|就)?[是为為选:* ]+|故选|答:|\banswer(?:\**:| is\b)[:* ]*",
    re.IGNORECASE | re.ASCII,
)
_NUMBER = re.compile(
    r"(?:(?<![\w)])-)?(?<![\d.])(?:\d{1,3}(?:,\d{3}){1,30}(?!\d)(?:\.\d{1,99})?|\d{1,99}(?:\.\d{1,99})?|\.\d{1,99})"
    r"(?:e[+-]?\d{1,3}|/[1-9]\d{0,98})?(?!\d)",
    re.ASCII,
)
_OPTIONS = re.compile(r"(?:选项?|option )?\(?([A-J](?:(?:[,、和或 /]|and|or)*[A-J])*)(?![A-Za-z])")
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\\(?:text|textbf|mathrm|mathbf) ?\{([^{}]*)\}", r"\1"),
        (r"\\[dt]?frac ?\{(-?\d+)\} ?\{(\d+)\}", r"\1/\2"),
        (r"\\[dt]frac", r"\\frac"),
        (
            r"\\left|\\right|\\[!,;()\[\]$]|[$`]|\*\*|\^\{?\\circ\}?|(?<=\d)\{(?=,\})|(?<=,)\}(?=\d)",
            "",
        ),
        (r"\\%", "%"),
    )
]
# With these, the digits alone are not the value.
_MORE_THAN_A_NUMBER = re.compile(r"[\\^√π万亿]|\d[a-z]\b|\b(?:not|[mb]illion|thousand)\b|不是")


def check_answer(solution: str, expected: str) -> tuple[bool, str]:
    """Whether the solution's final answer is right, and the answer that it gave."""
    solution, expected = _narrow(solution), _narrow(expected)
    right = _plain(_marked(expected) or expected[:_LONGEST_ANSWER])
    marked = _marked(solution)
    given = _plain(marked or solution.rstrip().rpartition("\n")[2][-_LONGEST_ANSWER:])
    if _squeezed(given) == _squeezed(right):
        return True, given
    clauses = re.split(r"[。;!]|\.\s|,(?!\d{3})", given)
    if (value := _NUMBER.fullmatch(right.removesuffix("%"))) is not None:
        numbered = [clause for clause in clauses if _NUMBER.search(clause)] or [""]
        stated = numbered[0 if marked else -1].rpartition("=")[2]
        numbers = [_value(number) for number in _NUMBER.findall(stated)]
        is_list = marked and len(clauses) > 1 and _NUMBER.fullmatch(clauses[1].strip())
        is_plain = not (is_list or _MORE_THAN_A_NUMBER.search(stated))
        return is_plain and set(numbers if marked else numbers[-1:]) == {_value(value[0])}, given
    if options := _OPTIONS.fullmatch(right.upper()):
        chosen = _OPTIONS.match(given)
        return bool(chosen and _letters(chosen[1]) == _letters(options[1])), given
    return _squeezed(clauses[0].rpartition("=")[2]) == _squeezed(right), given


def _narrow(text: str) -> str:
    return normalize("NFKC", text).replace("\u2212", "-").replace("\u2044", "/")


def _marked(text: str) -> str | None:
    """What follows the last marker: to the closing brace or tag, or else to the end of the line."""
    for marker in reversed(list(_MARKER.finditer(text))[-8:]):
        rest = text[marker.end() : marker.end() + _LONGEST_ANSWER].lstrip()
        if marker[0].endswith("{"):
            depth = 1
            for brace in re.finditer(r"(?<!\\)[{}]", rest):
                if not (depth := depth + (1 if brace[0] == "{" else -1)):
                    return rest[: brace.start()]
        elif marker[0].startswith("<"):
            return rest.partition("</")[0]
        elif line := rest.partition("\n")[0].partition("</")[0].strip():
            is_heading = marker[0].startswith("#") and rest.partition("\n")[2].strip()
            if not is_heading or _NUMBER.fullmatch(line):
                return line
    return None


def _plain(answer: str) -> str:
    for pattern, replacement in _REWRITES:
        answer = pattern.sub(replacement, answer)
    return answer.strip().rstrip(".。!").strip("\"'“”「」 ")


def _squeezed(answer: str) -> str:
    return "".join(answer.casefold().split())


def _value(number: str) -> Fraction:
    numerator, _, denominator = number.replace(",", "").partition("/")
    return Fraction(numerator) / int(denominator or 1)


def _letters(options: str) -> set[str]:
    return set(re.findall("[A-J]", options))
