import pytest
from numpy.testing import assert_allclose

from ogive import Network

pytestmark = pytest.mark.consumers
torch = pytest.importorskip("torch")
nn = torch.nn


class Written(nn.Module):
    """Its layers are declared in another order than they run in."""

    def __init__(self, forward):
        super().__init__()
        self.out, self.hidden, self.run = nn.Linear(5, 1), nn.Linear(3, 5), forward

    def forward(self, x):
        return self.run(self, x)


@pytest.mark.parametrize(
    "module",
    [
        nn.Sequential(nn.Linear(3, 5), nn.Tanh(), nn.Linear(5, 1)),
        nn.Sequential(nn.Linear(3, 5, bias=False), nn.Sigmoid(), nn.Dropout(), nn.Linear(5, 1)),
        nn.Sequential(nn.Sequential(nn.Flatten(), nn.Linear(3, 1), nn.Tanh()), nn.Linear(1, 1)),
        Written(lambda self, x: self.out(torch.tanh(self.hidden(x))).squeeze(-1)),
        Written(lambda self, x: self.out(self.hidden(x.view(x.size(0), -1)).sigmoid())),
        Written(lambda self, x: self.out(nn.functional.tanh(self.hidden(x)))[:, 0]),
    ],
)
def test_equals_its_source(module):
    network, x = Network.from_torch(module), torch.linspace(-9, 9, 60).double().reshape(-1, 3)
    expected = module.double().eval()(x).detach().ravel()
    assert_allclose(network(x.numpy()), expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    ("module", "named"),
    [
        (nn.Sequential(nn.Linear(3, 5), nn.ReLU(), nn.Linear(5, 1)), r"'1' \(ReLU\)"),
        (nn.Sequential(nn.Linear(3, 5), nn.Tanh(), nn.Linear(5, 2)), "'2'.* 2 outputs"),
        (nn.Sequential(nn.Linear(3, 5), nn.Tanh(), nn.Linear(5, 1), nn.Sigmoid()), "'3'"),
        (nn.Sequential(nn.Linear(3, 5), nn.Tanh()), "ends with the layer '1'"),
        (Written(lambda self, x: self.out(self.hidden(x))), "'out'"),
        (Written(lambda self, x: self.out(self.hidden(x).tanh()) + x[:, :1]), "add"),
        (Written(lambda self, x: self.out(self.hidden(2 * x).tanh())), "mul"),
        (Written(lambda self, x: self.out(self.hidden(x[:, 1:]).tanh())), "getitem"),
        (Written(lambda self, x: (self.out(self.hidden(x).tanh()), x)), "one tensor"),
        (Written(lambda self, x: x if x.sum() > 0 else -x), "traced"),
    ],
)
def test_names_what_it_cannot_take(module, named):
    with pytest.raises(ValueError, match=named):
        Network.from_torch(module)
