from itertools import islice

import pytest

from raycorpus import Loader, UserError
from tests.training.releases import lengths, numbered_release, plain

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

from raycorpus.training.pytorch import TorchDataset, TorchLoader  # noqa: E402


@pytest.fixture
def open_loader(tmp_path):
    release, _ = numbered_release(tmp_path, [("train", "a", lengths(0, 40, 20))])
    return lambda **more: Loader(release, batch_size=4, epochs=2, packing={"length": 8}, **more)


@pytest.mark.parametrize(("before", "after"), [(2, 0), (0, 3)])
def test_it_resumes_with_another_number_of_workers(open_loader, before, after):
    first = TorchLoader(open_loader(), num_workers=before)
    delivered = list(islice(first, 5))
    second = TorchLoader(open_loader(), num_workers=after)
    second.load_state_dict(first.state_dict())
    assert first.state_dict()["step"] == 5
    assert delivered[0]["input_ids"].dtype == torch.int64
    assert plain([*delivered, *second]) == plain(open_loader())


@pytest.mark.parametrize("workers", [0, 2])
def test_stateful_dataloader_resumes_and_refuses_other_settings(open_loader, workers):
    stateful = pytest.importorskip("torchdata.stateful_dataloader").StatefulDataLoader
    first, second, other = (
        stateful(TorchDataset(open_loader(seed=seed)), batch_size=None, num_workers=workers)
        for seed in (0, 0, 1)
    )
    delivered = list(islice(first, 5))
    second.load_state_dict(first.state_dict())
    assert plain([*delivered, *second]) == plain(open_loader())
    other.load_state_dict(first.state_dict())
    with pytest.raises(UserError, match="seed was 0 and is now 1"):
        next(iter(other))
