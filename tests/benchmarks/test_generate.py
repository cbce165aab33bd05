import numpy as np

from benchmarks.corpus_texts import texts_in
from benchmarks.generate import Copies, Pool, write_source
from tests.support import chinese


def test_a_third_are_copies_and_the_rest_distinct(tmp_path):
    pool = Pool(Pool.of(chinese(seed) for seed in range(100)).clauses, np.array([3, 4]))
    written = write_source(pool, tmp_path, Copies(3, near=False), records=3000)
    texts = list(texts_in(tmp_path))
    assert (len(texts), len(set(texts))) == (3000, 2000)
    assert written.text_bytes == sum(len(text.encode()) for text in texts)
    assert pool.documents(1000, 1010, Copies(3, near=False)) == texts[1000:1010]
