"""Trains the network that rates complaints, and writes its two files. It takes about two minutes, and needs PyTorch.

The examples in `complaints/` are model-written and model-labelled: one turn a line, after `+` if it finds fault with
the agent, and after `-` if not. The interrupt classifier's own examples are added to them.
"""

import random
import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn

from swarmscope.detectors.interrupt.intake.complaint_network import FOLDER, Vocabulary, spelled_out
from swarmscope.detectors.interrupt.intake.examples import examples
from swarmscope.embeddings.model_files import REVISIONS

SOURCE = "sentence-transformers/all-MiniLM-L6-v2"  # whose token vectors let it read words that no example holds
COMMON_TOKENS = 12_000  # the source's vocabulary starts with the commonest
WIDTH, UNITS = 96, 64
BATCH = 32
JOINED_SHARE = 0.15

Example = tuple[str, bool]


class Network(nn.Module):
    """A GRU reads the tokens in each direction. The peak of each of its units goes into a logistic score."""

    def __init__(self, token_vectors: Tensor):
        super().__init__()
        self.token_vectors = token_vectors
        self.narrow = nn.Linear(token_vectors.shape[1], WIDTH)
        self.gru = nn.GRU(WIDTH, UNITS, bidirectional=True)
        self.score = nn.Linear(2 * UNITS, 1)
        self.drop = nn.Dropout(0.25)

    def forward(self, turns: list[list[int]]) -> Tensor:
        tokens = nn.utils.rnn.pack_sequence([torch.tensor(turn) for turn in turns], enforce_sorted=False)
        states, _ = self.gru(tokens._replace(data=self.narrow(self.drop(self.token_vectors[tokens.data]))))
        padded, _ = nn.utils.rnn.pad_packed_sequence(states, padding_value=-1)  # no state is lower
        return self.score(self.drop(padded.amax(dim=0)))[:, 0]


class Shipped(nn.Module):
    """The same for a single turn, with each token's narrowed vector in bytes."""

    def __init__(self, network: Network):
        super().__init__()
        table = network.narrow(network.token_vectors).detach()
        self.scale = table.abs().amax(dim=0) / 127
        self.table = (table / self.scale).round().to(torch.int8)
        self.gru, self.score = network.gru, network.score

    def forward(self, tokens: Tensor) -> Tensor:
        states, _ = self.gru((self.table[tokens] * self.scale)[:, None])
        return self.score(states.amax(dim=0)).sigmoid()


def read_examples() -> list[Example]:
    files = sorted(Path(__file__).with_name("complaints").glob("*.txt"))
    written = [(line[2:], line[0] == "+") for file in files for line in file.read_text("utf-8").splitlines()]
    known = examples()
    complaints = [(text, True) for text in (*known.doubts, *known.corrections)]
    return written + complaints + [(text, False) for text in known.ordinary]


def write_vocabulary(turns: list[str], folder: Path) -> Tensor:
    """Keeps the source's common tokens, its single letters and all that the examples use. Returns their vectors."""
    files = ("tokenizer.json", "model.safetensors")
    tokenizer_file, weights_file = (hf_hub_download(SOURCE, name, revision=REVISIONS[SOURCE]) for name in files)
    tokenizer = Tokenizer.from_file(tokenizer_file)
    used = {number for turn in turns for number in tokenizer.encode(spelled_out(turn)).ids}
    kept = {
        token: number
        for token, number in sorted(tokenizer.get_vocab().items(), key=lambda entry: entry[1])
        if token.isascii() and not token.startswith("[unused")
        if number < COMMON_TOKENS or number in used or len(token.removeprefix("##")) == 1
    }
    (folder / "vocabulary.txt").write_text("".join(f"{token}\n" for token in kept), "utf-8")
    vectors = load_file(weights_file)["embeddings.word_embeddings.weight"][list(kept.values())]
    vectors = nn.functional.layer_norm(vectors, vectors.shape[1:])
    return vectors - vectors.mean(dim=0)


def mistyped(turn: str) -> str:
    if random.random() < 0.3:
        turn = re.sub(r"[.,!']", "", turn)
    if random.random() < 0.1:
        turn = turn.replace("?", "")
    if random.random() < 0.15 and len(turn) > 12:
        at = random.randrange(1, len(turn) - 2)
        turn = turn[:at] + random.choice([turn[at + 1], turn[at + 1] + turn[at]]) + turn[at + 2 :]
    return turn


def joined(known: list[Example]) -> list[Example]:
    """An ordinary sentence before or after a turn leaves it what it was."""
    ordinary, longer = [turn for turn, complains in known if not complains], []
    for turn, complains in random.sample(known, int(JOINED_SHARE * len(known))):
        first, second = random.sample([turn, random.choice(ordinary)], 2)
        longer.append((f"{first}{'' if first[-1] in '.!?' else '.'} {second}", complains))
    return longer


def batches(known: list[Example], vocabulary: Vocabulary) -> list[list[tuple[list[int], bool]]]:
    """One pass over the examples. Turns of like length go together, as the longest sets a batch's time."""
    read = [(vocabulary.tokens(mistyped(turn)), complains) for turn, complains in known + joined(known)]
    read.sort(key=lambda example: len(example[0]) + 4 * random.random())
    some = [read[start : start + BATCH] for start in range(0, len(read), BATCH)]
    return random.sample(some, len(some))


def train(known: list[Example], folder: Path, epochs: int, seed: int = 0) -> Network:
    random.seed(seed)
    torch.manual_seed(seed)
    network = Network(write_vocabulary([turn for turn, _ in known], folder))
    vocabulary = Vocabulary(folder)
    steps = [batch for _ in range(epochs) for batch in batches(known, vocabulary)]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=len(steps), pct_start=0.1)
    for batch in steps:
        targets = torch.tensor([0.97 if complains else 0.03 for _, complains in batch])  # some labels are wrong
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(network([tokens for tokens, _ in batch]), targets).backward()
        optimiser.step()
        schedule.step()
    shipped, any_turn = Shipped(network.eval()), (torch.tensor(vocabulary.tokens(known[0][0])),)
    axes = {"tokens": {0: "length"}}
    torch.onnx.export(
        shipped, any_turn, folder / "network.onnx", input_names=list(axes), dynamic_axes=axes, dynamo=False
    )
    return network


@click.command(help=__doc__)
@click.option("--out", type=click.Path(exists=True, file_okay=False, path_type=Path), default=FOLDER)
@click.option("--seed", default=0, show_default=True)
def main(out: Path, seed: int) -> None:
    torch.set_num_threads(1)  # so that the result cannot depend on the number of cores
    with TemporaryDirectory() as folder:  # so that a failure leaves the old pair of files whole
        train(read_examples(), Path(folder), epochs=10, seed=seed)
        for file in Path(folder).iterdir():
            shutil.copyfile(file, out / file.name)


if __name__ == "__main__":
    main()
