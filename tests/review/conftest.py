import random

import pytest

from tests.support import Corpus, chinese

FORMAL = "研究 表明 结果 方法 分析 理论 实验 数据".split()  # noqa: SIM905
SELLING = "优惠 抢购 包邮 特价 下单 爆款 秒杀 返现".split()  # noqa: SIM905


def styled(name, words, length):
    return chinese(name, length) + "，".join(random.Random(name).sample(words, 5)) + "。"


@pytest.fixture(scope="package")
def reviewed(shared_ray, tmp_path_factory):
    """A corpus, its release, and each record's text. A text under 60 units is rejected."""
    corpus, texts = Corpus(tmp_path_factory.mktemp("review")), {}
    for source, words in (("good", FORMAL), ("ads", SELLING)):
        own = {str(i): styled(f"{source}{i}", words, 30 + i) for i in range(120)}
        corpus.add(source, [{"id": name, "text": text} for name, text in own.items()])
        texts |= {f"{source}:{name}": text for name, text in own.items()}
    corpus.settings |= {
        "filters": {"limits": {"units": {"min": 60}}},
        "split": {"train": 700, "validation": 150, "test": 150},
    }
    return corpus, corpus.build(), texts
