"""Trains a small speech recogniser with CTC, on Kaldi's features of a NeMo manifest."""

import argparse

import torch
from torch import nn

import feedline as fl

BANDS = 80
STRIDE = 2


def make_loader(manifest: str, root: str | None, seconds: float) -> fl.Loader:
    speech = fl.open(manifest, root=root, sample_rate=16000, max_duration=20).map(
        "audio",
        fl.audio.speed_perturb((0.9, 1.0, 1.1)),
        fl.audio.log_mel(BANDS, style="kaldi"),
        fl.array.standardize(axes=0),
        fl.audio.spec_augment(p=0.2),
    )
    buckets = fl.bucketed(speech.column("duration"), max_total=seconds)
    return fl.Loader(speech, batch_sampler=buckets, pad={"audio": 0}, output="torch")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest")
    parser.add_argument("--root", help="the folder that its paths start from")
    parser.add_argument("--seconds", type=float, default=60, help="of audio in a batch")
    parser.add_argument("--epochs", type=int, default=10)
    arguments = parser.parse_args()
    loader = make_loader(arguments.manifest, arguments.root, arguments.seconds)

    torch.manual_seed(0)
    torch.set_num_threads(1)
    # It scores the bytes of UTF-8, of which 0 serves as CTC's blank.
    network = nn.Sequential(
        nn.Conv1d(BANDS, 128, 11, STRIDE, 5), nn.ReLU(), nn.Conv1d(128, 256, 1), nn.LogSoftmax(1)
    )
    optimizer = torch.optim.Adam(network.parameters(), 3e-3)
    for epoch in range(arguments.epochs):
        losses = []
        for batch in loader:
            texts = [text.encode() for text in batch["text"]]
            loss = nn.functional.ctc_loss(
                network(batch["audio"].transpose(1, 2)).permute(2, 0, 1),
                torch.tensor(list(b"".join(texts))),
                batch["audio_shape"][:, 0] // STRIDE,
                torch.tensor([len(text) for text in texts]),
                zero_infinity=True,
            )
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        print(f"epoch {epoch}: loss {sum(losses) / len(losses):.3f}")


if __name__ == "__main__":
    main()
