"""The Triton kernels against the torch form. As a script it needs no GPU, given TRITON_INTERPRET=1."""

from itertools import product

import torch

from rdfkge.embedding.comparisons.band_kernel import BORDER, band_squares_in_torch


def compare_with_torch(device, sizes, paired, halves, whole):
    from rdfkge.embedding.comparisons.band_triton import band_squares_in_triton

    torch.manual_seed(0)
    queries, count, size = sizes
    roles, table = torch.randint(4, [queries]).to(device), torch.randn(4, 2, 6, size)
    table[:, :, BORDER] = table[:, :, BORDER].abs() + torch.tensor([0, 0, 50, 50])[:, None, None]
    askers, answers = (torch.randn(rows, halves, size) for rows in (queries, queries if paired else count))
    inputs = [tensor.to(device).requires_grad_() for tensor in (askers, table, answers)]
    fused, plain = (form(*inputs, roles, paired, whole) for form in (band_squares_in_triton, band_squares_in_torch))
    weights = torch.randn_like(plain) * (torch.rand_like(plain) < 0.5)
    results = ([own, *torch.autograd.grad(own, inputs, weights)] for own in (fused, plain))
    for actual, expected in zip(*results, strict=True):
        assert (actual - expected).norm() < 2e-3 * expected.norm()


if __name__ == "__main__":
    from rdfkge.embedding.comparisons import band_triton

    band_triton._ANSWERS_PER_PROGRAM = band_triton._QUERIES_PER_PROGRAM = 4
    for paired, (halves, whole) in product([False, True], [(1, True), (2, False)]):
        compare_with_torch("cpu", (6, 5, 7), paired, halves, whole)
