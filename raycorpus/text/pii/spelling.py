"""One spelling for the words around a match: Simplified, and not spaced out as in a form."""

import re

import numpy as np

from raycorpus.kernels import Array

# Only the characters of the words that the rules look for. Not 圓, which starts place names.
_TRADITIONAL = (
    "佈來係個傳價億內冊剋動務匯問單噸國圖學將專帳彔彙戶撥擊據於昇時書東査條標機檯權歐減測準滙"
    "漲為熱營爲產産畝發眞碼種穩箇節範約級終絡統綠綫網緑線編緻總繫聯聲臺萬號裏裝裡覈規訂計記訪"
    "註証詢試話請證貨費賬載輛轉農迴連運過達遞郵鄉鈡銀錄録錶鍾鐘長間閤關陞隻電韆頃顆額顯颱餘驅"
    "髮麪麫麵點"
)
_SIMPLIFIED = (
    "布来系个传价亿内册克动务汇问单吨国图学将专帐录汇户拨击据于升时书东查条标机台权欧减测准汇"
    "涨为热营为产产亩发真码种稳个节范约级终络统绿线网绿线编致总系联声台万号里装里核规订计记访"
    "注证询试话请证货费账载辆转农回连运过达递邮乡钟银录录表钟钟长间合关升只电千顷颗额显台余驱"
    "发面面面点"
)
_REGIONAL = {"韌體": "固件", "閘道": "网关", "位元組": "字节", "公尺": "米", "畫素": "像素"}
_SPELLINGS = (
    _REGIONAL | dict(zip(_TRADITIONAL, _SIMPLIFIED, strict=True)) | dict.fromkeys("︰﹕", ":")
)
_VARIANT = re.compile("|".join([*_REGIONAL, f"[{_TRADITIONAL}︰﹕]"]))
_GAP = re.compile(
    r"[ \t&](?:(?<=[一-鿿].)(?:(?<=&)(?:nb|e[mn])sp;|(?<!&))"
    r"(?:[ \t]|&(?:nb|e[mn])sp;){0,15}+(?=[一-鿿])"
    r"|(?i:(?<=\bt )(?=e l\b)|(?<=\bt e )(?=l\b)|(?<=\bf )(?=a x\b)|(?<=\bf a )(?=x\b)))",
    re.ASCII,
)


def respell(text: str) -> str:
    """The text must be in lower case."""
    if text.isascii() and "t e l" not in text and "f a x" not in text:
        return text
    return _VARIANT.sub(lambda word: _SPELLINGS[word[0]], _GAP.sub("", text))


def close_gaps(text: str, origins: Array) -> tuple[str, Array]:
    """The text with no gaps inside labels, and the origins of the characters left."""
    kept = np.ones(len(text), bool)
    for gap in _GAP.finditer(text):
        kept[gap.start() : gap.end()] = False
    return _GAP.sub("", text), origins[kept]
