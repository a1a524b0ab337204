"""Time ComplEx in PyKEEN and TorchKGE. Run by `training.py` with an interpreter that has both."""

import gzip
import json
import sys
import time
from pathlib import Path

import numpy as np
import torch

DIMENSION = 256
NEGATIVES = 100
BATCH = 1024
TRAINING_TRIPLES = 8 * BATCH
TEST_TRIPLES = 256


def read(path):
    with gzip.open(path, "rt") as lines:
        return np.array([line.rstrip("\n").split("\t") for line in lines])


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def time_pykeen(train, test):
    from pykeen.evaluation import RankBasedEvaluator
    from pykeen.models import ComplEx
    from pykeen.training import LCWATrainingLoop, SLCWATrainingLoop
    from pykeen.triples import TriplesFactory

    whole = TriplesFactory.from_labeled_triples(train)
    chosen = torch.randperm(len(train))[:TRAINING_TRIPLES]
    sample = whole.clone_and_exchange_triples(whole.mapped_triples[chosen])
    rates = {}
    for name, loop, options in [
        ("100 negatives", SLCWATrainingLoop, {"negative_sampler_kwargs": {"num_negs_per_pos": NEGATIVES}}),
        ("1-to-all", LCWATrainingLoop, {}),
    ]:
        model = ComplEx(triples_factory=whole, embedding_dim=DIMENSION, random_seed=0)
        trainer = loop(model=model, triples_factory=sample, automatic_memory_optimization=False, **options)
        rates[name] = TRAINING_TRIPLES / seconds(
            lambda trainer=trainer: trainer.train(sample, num_epochs=1, batch_size=256, use_tqdm=False)
        )
    queries = whole.map_triples(test[:TEST_TRIPLES])
    ranking = seconds(
        lambda: RankBasedEvaluator().evaluate(
            model, queries, batch_size=32, additional_filter_triples=[whole.mapped_triples], use_tqdm=False
        )
    )
    return {"training": rates, "ranking": 2 * len(queries) / ranking}


def time_torchkge(train, test):
    import pandas as pd
    from torchkge import KnowledgeGraph
    from torchkge.evaluation import LinkPredictionEvaluator
    from torchkge.models import ComplExModel
    from torchkge.sampling import UniformNegativeSampler
    from torchkge.utils import LogisticLoss

    def graph(triples, **options):
        return KnowledgeGraph(df=pd.DataFrame(triples, columns=["from", "rel", "to"]), **options)

    whole = graph(np.concatenate([train, test]))
    model = ComplExModel(DIMENSION, whole.n_ent, whole.n_rel)
    sampler, loss = UniformNegativeSampler(whole, n_neg=NEGATIVES), LogisticLoss()
    optimiser = torch.optim.Adagrad(model.parameters(), lr=0.1)

    def fit():
        for rows in torch.randperm(len(train))[:TRAINING_TRIPLES].split(256):
            heads, tails, relations = whole.head_idx[rows], whole.tail_idx[rows], whole.relations[rows]
            optimiser.zero_grad()
            loss(*model(heads, tails, relations, *sampler.corrupt_batch(heads, tails, relations))).backward()
            optimiser.step()

    training = TRAINING_TRIPLES / seconds(fit)
    queries = graph(
        test[:TEST_TRIPLES],
        ent2ix=whole.ent2ix,
        rel2ix=whole.rel2ix,
        dict_of_heads=whole.dict_of_heads,
        dict_of_tails=whole.dict_of_tails,
        dict_of_rels=whole.dict_of_rels,
    )
    with torch.no_grad():
        # Its speed depends much on the batch size, so it gets the best of several.
        ranking = min(
            seconds(lambda size=size: LinkPredictionEvaluator(model, queries).evaluate(size, verbose=False))
            for size in (1, 2, 8, 32)
        )
    return {"training": {"100 negatives": training}, "ranking": 2 * TEST_TRIPLES / ranking}


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    splits = read(folder / "train.tsv.gz"), read(folder / "test.tsv.gz")
    print(json.dumps({"PyKEEN": time_pykeen(*splits), "TorchKGE": time_torchkge(*splits)}))
