"""Feeds a torchvision detection model's input format from a COCO annotation file.

python detection.py ANNOTATIONS.json
"""

import sys

import feedline as fl


def main(annotations: str) -> None:
    dataset = fl.open(annotations, ltrb=True, instance_masks=True, skip_empty=True).map(
        "image",
        fl.image.decode(),
        fl.image.random_resized_crop(512, scale=(0.5, 1.0)),
        fl.image.random_flip(),
        fl.image.normalize(mean=0.0, std=1.0),
    )
    classes = dataset.metadata["classes"]
    for batch in fl.Loader(dataset, batch_size=4, shuffle=True, output="torch"):
        targets = [
            {"boxes": boxes, "labels": labels, "masks": masks}
            for boxes, labels, masks in zip(
                batch["boxes"], batch["labels"], batch["instance_masks"], strict=True
            )
        ]
        # A Mask R-CNN would now take model(batch["image"], targets).
        shown = [[classes[label] for label in target["labels"]] for target in targets]
        print(tuple(batch["image"].shape), shown)


if __name__ == "__main__":
    main(sys.argv[1])
