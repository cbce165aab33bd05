"""What the words around a match say about it."""

import re
from functools import cached_property

from raycorpus.kernels import Array
from raycorpus.text.pii.scan import plain
from raycorpus.text.pii.spelling import respell

_BEFORE_BYTES, _AFTER_BYTES = 160, 48
_CUE_CHARS = 24


def words(pattern: str) -> re.Pattern[str]:
    """ASCII, so that `\\b` also stands between a letter and a Han character."""
    return re.compile(pattern, re.ASCII | re.IGNORECASE)


_OTHER_NUMBER = words(
    r"(?:[订訂运運][单單](?:号码|號碼| ?id)?|[单單编編货貨批型票书書刊学學工][号號]|编码|編碼"
    r"|条形?码|准考证号"
    r"|(?:序列|流水|交易|快递|专利|注册|登记|申请|版本|批次)号|[时時][间間]戳|金[额額]"
    r"|价格|[售总]价|总额|产值|营收|收入|人口|[总合共]计"
    r"|(?:\b|_)(?<!to )(?:order|invoice|tracking|serial|transaction"
    r"|(?:ticket|part|case)(?= ?[#ni]))"
    r"[ _-]?(?:no|number|id|code)?|\b(?:isbn(?:-1[03])?|issn|doi|imei|sku|s/?n|timestamp|epoch"
    r"|amount|price|total|size|bytes|rmb|usd|cny)|[$¥￥€£〕])"
    r"(?:[ :=#._\"'*`为為是]|\bis\b){0,6}(?:[\d-]{1,24}、){0,4}\Z"
)
_QUANTITY = words(
    r" ?(?:[万亿萬億美欧日港]?[元圆](?![旦宵月])|字节|毫?秒|[吨噸]|公里|千?米(?![先女小老])|平方"
    r"|人次|[次股](?![东票份日])|%|[=×÷] ?\d"
    r"|(?:bytes?|bits?|[kmg]i?b|[mn]s|hz|dollars|dlrs|yuan|usd|rmb|cny)\b)"
)
HAN = words("[一-鿿]")
_URL = words(r"(?://|www\.)[!#-'*+\--;=?-Z_a-z~]*\Z")


class Found:
    """A match, and the text on either side of it in lower case.

    From edition 2 that text is respelled, so a word needs only its Simplified, unspaced form.
    """

    def __init__(
        self, text: str, data: Array, span: tuple[int, int], low: int, high: int, edition: int
    ) -> None:
        self.text, self._edition = text, edition
        self._data, self._span, self._low, self._high = data, span, low, high

    @cached_property
    def digits(self) -> str:
        return "".join(filter(str.isdigit, self.text))

    @cached_property
    def before(self) -> str:
        start = self._span[0]
        return self._read(max(start - _BEFORE_BYTES, self._low), start)

    @cached_property
    def after(self) -> str:
        end = self._span[1]
        return self._read(end, min(end + _AFTER_BYTES, self._high))

    def _read(self, start: int, end: int) -> str:
        text = plain(self._data, start, end).lower()
        return respell(text) if self._edition >= 2 else text

    @cached_property
    def line_before(self) -> str:
        return self.before.rpartition("\n")[2]

    def follows(self, cue: re.Pattern[str]) -> bool:
        """Whether `cue` stands shortly before the match."""
        return bool(cue.search(self.before, max(len(self.before) - _CUE_CHARS, 0)))

    def is_another_number(self, cue: re.Pattern[str]) -> bool:
        """Whether it is labelled as something else, or, with no `cue` near, looks like it."""
        if _OTHER_NUMBER.search(self.before, max(len(self.before) - 80, 0)):
            return True
        if self.follows(cue):
            return False
        if _QUANTITY.match(self.after):
            return True
        glued = re.search(r"[a-z]", self.before[-1:] + self.after[:1])
        return bool(glued or _URL.search(self.before)) and not cue.search(self.after[:16])
