"""Each operation in PyTorch."""

import operator

import torch
from runner import Operation, main
from torch import Tensor
from torch_training import TRAINING


def stencil(a: Tensor) -> Tensor:
    out = torch.zeros_like(a)
    out[1:-1, 1:-1] = a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:] - 4 * a[1:-1, 1:-1]
    return out


def adadelta(g: Tensor, msg: Tensor, msd: Tensor, u: Tensor) -> tuple[Tensor, ...]:
    msg.mul_(0.95).addcmul_(g, g, value=0.05)
    torch.add(msd, 1e-6, out=u).div_(msg + 1e-6).sqrt_().mul_(g)
    return msg, msd.mul_(0.95).addcmul_(u, u, value=0.05), u


def rnn(x: Tensor, w: Tensor, r: Tensor, b: Tensor) -> Tensor:
    h = torch.zeros(len(x), len(b))
    for t in range(x.shape[2]):
        h = torch.addmm(b, x[:, :, t], w).addmm_(h, r).tanh_()
    return h


def pca(x: Tensor) -> Tensor:
    z = x - x.mean(0)
    z *= len(z) ** 0.5 / torch.linalg.vector_norm(z, dim=0)
    return z @ torch.linalg.eigh(z.T @ z)[1][:, -10:]


def kmeans(x: Tensor, centres: Tensor) -> Tensor:
    labels = torch.addmm((centres * centres).sum(1), x, centres.T, alpha=-2).argmin(1)
    sums = torch.zeros_like(centres).index_add_(0, labels, x)
    return sums / labels.bincount(minlength=len(centres))[:, None]


def images(x: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
    out = x.permute(0, 3, 1, 2).to(torch.float32, memory_format=torch.contiguous_format)
    return torch.addcmul(shift, out, scale, out=out)


def norm_gelu(x: Tensor, gain: Tensor, bias: Tensor) -> Tensor:
    centred = x - x.mean(1, keepdim=True)
    variance = centred.square().mean(1, keepdim=True)
    return torch.nn.functional.gelu(centred * (variance + 1e-5).rsqrt() * gain + bias)


def adam(w: Tensor, g: Tensor, m: Tensor, v: Tensor) -> tuple[Tensor, ...]:
    m = m.lerp(g, 0.1)
    v = (0.999 * v).addcmul_(g, g, value=0.001)
    return w.addcdiv(m, v.sqrt().add_(1e-8), value=-0.001), m, v


def logistic(x: Tensor, y: Tensor, w: Tensor) -> tuple[Tensor, ...]:
    w = w.detach().requires_grad_()
    logits = x @ w
    loss = (torch.nn.functional.softplus(logits) - y * logits).mean()
    return loss.detach(), *torch.autograd.grad(loss, w)


OPERATIONS: dict[str, Operation] = {
    "view": lambda a: a[1:5, ::2, 3],
    "stencil": stencil,
    "row_sums": lambda a: [row.sum() for row in a],
    "add": operator.add,
    "add_assign": operator.iadd,
    "add_transposed": lambda a, b: a + b.T,
    "strided": lambda a: a[::2] * 2,
    "exp": torch.exp,
    "ln": torch.log,
    "tanh": torch.tanh,
    "sin": torch.sin,
    "to_f16": Tensor.half,
    "to_f32": Tensor.float,
    "where": lambda a, b: torch.where(a > 0, a, b),
    "sum": torch.sum,
    "sum_0": lambda a: a.sum(0),
    "sum_1": lambda a: a.sum(1),
    "var": lambda a: a.var((1, 2, 3), correction=0),
    "max": torch.max,
    "argmax": lambda a: a.argmax(1),
    "softmax": lambda a: a.softmax(1),
    "cumsum": lambda a: a.cumsum(1),
    "top_10": lambda a: a.topk(10, 1).values,
    "sort": lambda a: a.sort().values,
    "argsort": lambda a: a.argsort(stable=True),
    "transpose": lambda a: a.T.contiguous(),
    "to_nhwc": lambda a: a.permute(0, 2, 3, 1).contiguous(),
    "concat": lambda *parts: torch.cat(parts, 1),
    "take": lambda a, rows: a.index_select(0, rows),
    "scatter_add": lambda a, rows, b: a.index_add_(0, rows, b),
    "mask": lambda a, mask: a[mask],
    "uniform": lambda n: torch.rand(int(n)),
    "normal": lambda n: torch.randn(int(n)),
    "matmul": operator.matmul,
    "gram": lambda a: a.T @ a,
    "solve": torch.linalg.solve,
    "lu": lambda a: torch.linalg.lu_factor(a).LU,
    "cholesky": torch.linalg.cholesky,
    "qr": torch.linalg.qr,
    "eigh": torch.linalg.eigh,
    "svd": lambda a: torch.linalg.svd(a, full_matrices=False),
    "adadelta": adadelta,
    "rnn": rnn,
    "pca": pca,
    "kmeans": kmeans,
    "images": images,
    "fft": torch.fft.fft,
    "rfft": torch.fft.rfft,
    "conv_1": lambda x, w: torch.conv2d(x, w, None, 1, w.shape[2] // 2),
    "conv_2": lambda x, w: torch.conv2d(x, w, None, 2, w.shape[2] // 2),
    "formula": lambda a, b: a * b + a.exp(),
    "norm_gelu": norm_gelu,
    "adam": adam,
    "logistic": logistic,
}

if __name__ == "__main__":
    main(OPERATIONS | TRAINING, torch.tensor, torch.__version__)
