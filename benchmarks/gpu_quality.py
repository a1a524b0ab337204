"""The default recipe on four public data sets, on a GPU and on the CPU: quality and speed."""

from functools import partial
from itertools import product

import torch

import rdfkge
from harness import arguments, header, row

DATA_SETS = "codex-s", "codex-m", "wn18rr", "fb15k-237"


def evaluate(folder, split, **options):
    files = (folder / f"{name}.tsv.gz" for name in ("train", "valid", split))
    return rdfkge.evaluate(*files, predictor="embedding", **options)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--devices", nargs="+", default=["cuda", "cpu"])
    parser.add_argument("--sets", nargs="+", default=DATA_SETS)
    parser.add_argument("--models", nargs="+", default=["complex"])
    parser.add_argument("--time", help="for each training, such as 30s")
    parser.add_argument("--split", choices=["valid", "test"], default="test", help="to rank; tune on valid")
    options = parser.parse_args()
    if torch.cuda.is_available():
        print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")

    figures = f"MRR, {options.split}", "Epochs", "Training, s", "Triples/s", "Ranking queries/s"
    header("Data", "Model", "Device", *figures)
    for device, model, name in product(options.devices, options.models, options.sets):
        run = partial(evaluate, options.data / name, options.split, device=device, model=model)
        run(time=0.1)  # The first use of a kernel loads or compiles it, which is no part of a rate.
        result = run(seed=options.seed, time=options.time)
        rates = f"{result.training_triples_per_second:,}", f"{result.ranking_queries_per_second:,}"
        row(name, model, device, f"{result.mrr:.3f}", result.epochs, f"{result.seconds['train']:.1f}", *rates)
