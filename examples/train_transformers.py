"""A small ResNet under Hugging Face's Trainer, which goes on from its last checkpoint.

torchrun --nproc-per-node 4 train_transformers.py PATH_OR_URL [--epochs N] [--checkpoints FOLDER]
"""

import argparse
from pathlib import Path
from typing import Any

import torch
import transformers
from train_torch import make_datasets

from feedline.compat.transformers import Trainer


def count_right(prediction: Any) -> dict[str, int]:
    is_right = prediction.predictions.argmax(1) == prediction.label_ids
    return {"right": int(is_right.sum()), "samples": len(is_right)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path")
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--size", type=int, default=64)
    parser.add_argument("--checkpoints", type=Path, default=Path("checkpoints"))
    parser.add_argument("--save-every", type=int, default=100, help="steps")
    arguments = parser.parse_args()

    # The fields take the names of the model's arguments. "label" may stay as it is.
    train, held_out = (
        part.rename({"image": "pixel_values"})
        for part in make_datasets(arguments.path, arguments.size)
    )
    transformers.set_seed(0)
    config = transformers.ResNetConfig(
        embedding_size=16,
        hidden_sizes=[16, 32],
        depths=[1, 1],
        layer_type="basic",
        num_labels=len(train.metadata["classes"]),
    )
    trainer = Trainer(
        transformers.ResNetForImageClassification(config),
        transformers.TrainingArguments(
            str(arguments.checkpoints),
            num_train_epochs=arguments.epochs,
            per_device_train_batch_size=16,
            per_device_eval_batch_size=4,
            learning_rate=1e-3,
            save_steps=arguments.save_every,
            use_cpu=not torch.cuda.is_available(),
            report_to="none",
        ),
        train_dataset=train,
        eval_dataset=held_out,
        compute_metrics=count_right,
    )
    trainer.train(resume_from_checkpoint=any(arguments.checkpoints.glob("checkpoint-*")))
    metrics = trainer.evaluate()
    if trainer.is_world_process_zero():
        print(f"{metrics['eval_right']} of {metrics['eval_samples']} right")


if __name__ == "__main__":
    main()
