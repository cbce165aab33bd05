"""Rules for a secret that is given by name, as in `?token=…`."""

from itertools import product

from raycorpus.text.pii.context import Found, words
from raycorpus.text.pii.rules import NOT_A_MASK, Rule, also_escaped
from raycorpus.text.pii.scan import Trigger

_ENDING_CHARS = 3
_LONGEST_VALUE = 1 << 14
_NOT_THE_NEXT_NAME = r"(?![;?,][\w-]{1,32}=)"
# Text may go on right after a URL, with a bracket, a quotation mark or a full stop.
_VALUE_IN_TEXT = r"(?![=.])[\w!$%*+./:=@^~-]+(?<![.:])"
_VALUE_IN_FIELD = rf"(?:{_NOT_THE_NEXT_NAME}[!$%'-;=?-\[\]-~]|\\/)+|[^\0-~][^\0\s\"#&<>\\]*"
_VALUE_IN_JSON = r'(?:[^"\\\0]|\\[^\0])+'

# Forms nest names, as in `user[password]` and `user%5Bpassword%5D%5Bfirst%5D`.
_OPEN, _CLOSE = r"(?:\[|%5[Bb])", r"(?:\]|%5[Dd])"
_PART = rf"{_OPEN}(?:\d{{0,3}}|first|second|new|old|current|confirm|value){_CLOSE}"
_ASSIGNED = rf"(?:(?:'|%27|%22)?{_CLOSE})?(?:{_PART})?="
_NESTED_ENDINGS = ("]=", "%5D=", "%5d=")

_PLACEHOLDER = words(
    r"[$<{\[*].*|%(?![\da-f]{2}).*|%(?:3c|7b|24|5b).*|.*\.\.\..*|your[a-z_-]*|x{1,16}|\W*"
    r"|(?:[_-]?(?:my|the|some|new|user|db|api|app|access|auth|session|id|key|token|here|value"
    r"|(?:app|api|client)[_-]?secret|signature|pass(?:word|wd)?|pwd?|foo|bar|none|null|true|false"
    r")){1,5}"
)
_IN_A_PATH = words(r"/[\w./%?&=;:#-]*\Z")
_SEPARATOR = words(r"(?<!&amp)[;#][\w.\[\]%'-]*=\Z")


def is_placeholder(value: str) -> bool:
    """Whether it stands for a secret in documentation or in a template, like `YOUR_TOKEN`."""
    return bool(_PLACEHOLDER.fullmatch(value))


def rules_for_text(names: dict[str, str]) -> list[Rule]:
    """Only a parameter of a URL counts, because in code `token=token` is no secret.

    Each key lists the endings of names, parted by spaces. `_` stands for an optional `_` or `-`,
    and a leading `^` for the start of a word. Its value is a pattern that the secret must start as.
    """
    start = r"[?&;#](?:[\w.\[\]-]|(?<=\[)'|%5[BbDd]|%2[27]){0,64}?"
    pattern = rf"{start}(?:{_named(names, _ASSIGNED)})(?P<value>{_VALUE_IN_TEXT})"
    return also_escaped(Rule(_assignments(names), pattern, _is_given_in_a_url, since=2))


def rules_for_fields(names: dict[str, str]) -> list[Rule]:
    """The name counts wherever it stands, also as a key in JSON, and whatever its value is."""
    assigned = _named(names, rf'{_ASSIGNED}(?:\\?"(?=\w))?')
    key = _named(names, r'": ?"')
    in_json = _trigger(names, ('":',))._replace(one_word=False)
    return [
        *also_escaped(
            Rule(
                _assignments(names),
                rf"(?:{assigned}){NOT_A_MASK}(?P<value>{_VALUE_IN_FIELD})",
            )
        ),
        *also_escaped(Rule(in_json, rf"(?:{key}){NOT_A_MASK}(?P<value>{_VALUE_IN_JSON})")),
    ]


def _named(names: dict[str, str], sign: str) -> str:
    def spelled(endings: str) -> str:
        word_start = "(?:(?<![a-z])|(?<=%5b))"
        return "|".join(endings.replace("_", "[_-]?").replace("^", word_start).split())

    return "|".join(f"(?i:{spelled(own)}){sign}(?={start})" for own, start in names.items())


def _trigger(names: dict[str, str], signs: tuple[str, ...]) -> Trigger:
    """The last letters of each name, in any case, and then a sign."""
    plain = " ".join(names).replace("^", "").split()
    endings = {name.replace("_", gap)[-_ENDING_CHARS:] for name in plain for gap in ("", "_", "-")}
    cased = (zip(ending, ending.upper(), strict=True) for ending in endings)
    literals = {"".join(spelling) for letters in cased for spelling in product(*letters, signs)}
    return Trigger(tuple(sorted(literals)), 80, _LONGEST_VALUE, one_word=True)


def _assignments(names: dict[str, str]) -> Trigger:
    flat = _trigger(names, ("=",))
    return flat._replace(literals=(*flat.literals, *_NESTED_ENDINGS), before=128)


def _is_given_in_a_url(found: Found) -> bool:
    is_statement = _SEPARATOR.search(found.before) and not _IN_A_PATH.search(found.before)
    is_template = found.text.endswith(("$", "%")) and found.after.startswith(("{", "("))
    return not (is_statement or is_template or is_placeholder(found.text))
