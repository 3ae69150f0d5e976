"""An ordinary Triton program, which checks its kernels against torch."""

import math

import torch
import triton
import triton.language as tl
from checks import run_checks
from torch.testing import assert_close
from triton.tools.tensor_descriptor import TensorDescriptor

torch.manual_seed(0)


@triton.jit
def axpy(x, y, out, a, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, a * tl.load(x + i, i < n) + tl.load(y + i, i < n), i < n)


@triton.jit
def softmax(x, out, N: tl.constexpr):
    i = tl.program_id(0) * N + tl.arange(0, N)
    row = tl.load(x + i)
    powers = tl.exp(row - tl.max(row, 0))
    tl.store(out + i, powers / tl.sum(powers, 0))


@triton.autotune([triton.Config({"T": size}) for size in (64, 32)], key=[])
@triton.jit
def product(a, b, c, N: tl.constexpr, T: tl.constexpr):
    rows, columns = tl.program_id(0) * T + tl.arange(0, T), tl.program_id(1) * T + tl.arange(0, T)
    k = tl.arange(0, N)
    tile = tl.dot(tl.load(a + rows[:, None] * N + k), tl.load(b + k[:, None] * N + columns))
    tl.store(c + rows[:, None] * N + columns, tile)


@triton.jit
def assorted(pair, block, absent, large, flag):
    pointer, step = pair
    tl.store(pointer + tl.arange(0, 16), block.load([16]) + step + (large >> 33) + flag)


def launch_axpy(x, y, out, a=2.0, n=None):
    n = x.numel() if n is None else n
    return axpy[lambda meta: (triton.cdiv(n, meta["BLOCK"]),)](x, y, out, a, n, BLOCK=256)


def check_a_softmax():
    x = torch.randn(8, 512)
    softmax[(8,)](x, out := torch.empty_like(x), 512)
    assert_close(out, torch.softmax(x, 1))


def check_views_of_one_tensor_and_changes_between_launches():
    whole = torch.randn(3, 1024)
    for _ in range(2):
        expected = whole.clone()
        expected[1] = 2 * whole[0] + whole[2]
        launch_axpy(whole[0], whole[2], whole[1])
        assert_close(whole, expected)
        whole[0] += 1


def check_autotune_takes_the_faster():
    a, b, c = torch.randn(64, 64).half(), torch.randn(64, 64).half(), torch.empty(64, 64)
    product[lambda meta: (64 // meta["T"],) * 2](a, b, c, 64)
    assert_close(c, a.float() @ b.float(), atol=1e-4, rtol=1e-4)
    times = {config: time[0] for config, time in product.configs_timings.items()}
    assert len(set(times.values())) == 2
    assert 0 < times[product.best_config] == min(times.values())


def check_tuples_descriptors_and_scalars():
    x, out = torch.arange(64, dtype=torch.int32), torch.zeros(16, dtype=torch.int32)
    assorted[(1,)]((out, -5), TensorDescriptor.from_tensor(x, [16]), None, 7 << 33, True)
    assert_close(out, x[16:32] + 3)


def check_do_bench_is_cold_and_events_agree():
    x, y, out = torch.randn(3, 4096)
    launch_axpy(x, y, out)
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    launch_axpy(x, y, out)
    end.record()
    cold = triton.testing.do_bench(lambda: launch_axpy(x, y, out))
    assert 0.001 < start.elapsed_time(end) < cold < 0.1
    warm = triton.testing.do_bench_cudagraph(lambda: launch_axpy(x, y, out), quantiles=[0.5, 0.2])
    assert warm[0] == warm[1] < cold
    assert math.isnan(triton.testing.do_bench(lambda: x + y))


class Tripled(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        assert x.is_cuda
        launch_axpy(x, x, out := torch.empty(x.shape, device="cuda"))
        return out

    @staticmethod
    def backward(context, gradient):
        return Tripled.forward(context, gradient.contiguous())


def check_a_program_that_names_cuda():
    assert torch.cuda.is_available()
    assert "simulated" in torch.cuda.get_device_name(0)
    host = torch.ones(1024)
    x, y = host.cuda(), host.to(torch.device("cuda:0"))
    assert x.to("cuda") is x
    before = x.cpu()
    with torch.cuda.device(x.device):
        launch_axpy(x, y, x)
    torch.cuda.synchronize()
    assert (x[5], y[5], host[5], before[5]) == (3, 1, 1, 1)
    layer = torch.nn.Linear(4, 1024).to("cuda")
    optimiser, bias = torch.optim.Adam(layer.parameters()), layer.bias.detach().clone()
    Tripled.apply(layer(torch.ones(4, device="cuda"))).sum().backward()
    assert_close(layer.bias.grad, torch.full([1024], 3.0))
    optimiser.step()
    assert_close(layer.bias, bias - 0.001)


def check_a_fault_names_the_python_line():
    x = torch.ones(1024)
    try:
        launch_axpy(x, x, torch.empty(512))
    except RuntimeError as error:
        assert "triton_host.py:18: " in str(error), error
        assert "'out'" in str(error), error
    else:
        raise AssertionError("no fault")


run_checks(globals())
