"""The signs that a line of fragments is a site's furniture, and not a poem or an outline."""

import numpy as np

from raycorpus.kernels import Array, kernel
from raycorpus.text.characters import DIGIT, FOLDED, KIND_SHIFT
from raycorpus.text.composed import gaps_in
from raycorpus.text.wordset import count_in, count_pairs_in, word_set

# What each sign is worth, and how much a text needs.
LINK_SIGNS, _NAVIGATION, _HINT, _HEADLINE = 4, 4, 2, 1
_FEWEST_SIGNS, _UNITS_PER_SIGN = 12, 20
_HEADLINE_UNITS = 10
_KEYWORDS = 16  # so many gaps in one line

NAVIGATION_PAIRS = """首页 首頁 登录 登入 注册 註冊 版权 版權 分享 微博 微信 评论 評論 收藏 打印
    关闭 导航 频道 頻道 更多 热门 熱門 推荐 推薦 搜索 搜尋 点击 點擊 订阅 訂閱 举报 网站 網站
    责编 扫码 返回 排行 广告"""
NAVIGATION_WORDS = """home homepage login sign register subscribe newsletter newsletters menu skip
    privacy cookie cookies terms copyright reserved contact advertise advertisement advertising ago
    share follow facebook twitter instagram comments reply search sitemap careers trending tags"""
# The names of a site's sections, which other text uses too.
SECTION_PAIRS = """新闻 新聞 体育 體育 财经 財經 娱乐 娛樂 科技 汽车 房产 旅游 时尚 游戏 军事 视频
    图片 论坛 博客 专题 专栏 下载 链接 关于 關於 联系 聯絡 帮助 招聘 客服 最新 相关 相關 阅读 回复
    来源 编辑 上一 下一 全部 资讯 中心 商城 购物 会员"""
SECTION_WORDS = """news sport sports business politics entertainment lifestyle opinion video videos
    photos blog shop cart products services about faq help support latest related popular previous
    next more read posts archives categories rss email print account policy events"""


def navigation_sets() -> tuple[Array, ...]:
    pairs = (word_set(words, pairs=True) for words in (NAVIGATION_PAIRS, SECTION_PAIRS))
    return *pairs, word_set(NAVIGATION_WORDS), word_set(SECTION_WORDS)


def signs_needed(units: Array) -> Array:
    """A long list gathers a few signs by chance."""
    needed: Array = np.maximum(_FEWEST_SIGNS, units / _UNITS_PER_SIGN)
    return needed


@kernel
def navigation_in(units: Array, sets: tuple[Array, ...]) -> int:
    return count_pairs_in(units, sets[0]) + count_in(units, sets[2])


@kernel
def signs_in(
    line: Array, units: Array, previous: Array, navigation: int, sets: tuple[Array, ...]
) -> int:
    """`previous` holds the units of the fragment before."""
    hints = count_pairs_in(units, sets[1]) + count_in(units, sets[3])
    hints += _is_stamped(line) + _echoes(units, previous)
    gaps = gaps_in(line)
    for i in range(1, len(line)):
        point = line[i] & FOLDED
        hints += point == ord("|") or point == ord("»") or point == ord(">")
    is_headline = len(units) >= _HEADLINE_UNITS and line[0] >> KIND_SHIFT != DIGIT
    signs = _NAVIGATION * navigation + _HINT * hints + _HEADLINE * is_headline
    return int(signs + gaps * (gaps >= _KEYWORDS))


@kernel
def _is_stamped(line: Array) -> bool:
    """Whether it has a date or a time in figures, or ends in a count or an ellipsis."""
    for i in range(1, len(line) - 2):
        point = line[i] & FOLDED
        if point == ord("-") or point == ord(":") or point == ord("/"):
            is_pair = line[i + 1] >> KIND_SHIFT == line[i + 2] >> KIND_SHIFT == DIGIT
            ends = i + 3 == len(line) or line[i + 3] >> KIND_SHIFT != DIGIT
            if is_pair and ends and line[i - 1] >> KIND_SHIFT == DIGIT:
                return True
    if len(line) < 3:
        return False
    is_count = line[-1] & FOLDED == ord(")") and line[-2] >> KIND_SHIFT == DIGIT
    return bool(is_count or line[-1] & FOLDED == line[-2] & FOLDED == ord("."))


@kernel
def _echoes(units: Array, previous: Array) -> bool:
    """Keywords, one to a line, start or end alike."""
    if min(len(units), len(previous)) < 3:
        return False
    starts = units[0] == previous[0] and units[1] == previous[1]
    return bool(starts or (units[-1] == previous[-1] and units[-2] == previous[-2]))
