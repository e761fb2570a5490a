"""Trains a small Llama on the text of JSON Lines or Parquet, in packed rows.

python language_model.py DATA TOKENIZER
"""

import argparse
import statistics

import torch
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM

import feedline as fl


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a table that has the column 'text'")
    parser.add_argument("tokenizer", help="a model's name or folder")
    parser.add_argument("--length", type=int, default=256)
    parser.add_argument("--epochs", type=int, default=1)
    arguments = parser.parse_args()

    tokenizer = AutoTokenizer.from_pretrained(arguments.tokenizer)
    texts = fl.open(arguments.data).map(
        "text", fl.text.tokenize(tokenizer, eos=True), to="input_ids"
    )
    documents = texts.select("input_ids").cache("disk")
    rows = documents.pack("input_ids", "labels", length=arguments.length, method="concat")
    inputs = rows.select("input_ids", "labels", "position_ids")
    loader = fl.Loader(inputs, batch_size=8, shuffle=True, output="torch")

    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "intermediate_size": 256, "num_hidden_layers": 2}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), num_attention_heads=4, **sizes))
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)
    for epoch in range(arguments.epochs):
        losses = []
        for batch in loader:
            # With a cache, the documents of a row would attend to each other.
            loss = model(**batch, use_cache=False).loss
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            losses.append(loss.item())
        print(f"epoch {epoch}: loss {statistics.mean(losses):.3f}")


if __name__ == "__main__":
    main()
