# tools/op_stubs.py writes this file from the ops' option tables.

from feedline._op import Op

__all__ = [
    "flatten",
    "mixup",
]

def mixup(
    alpha: float,
    cutmix_alpha: float = 0.0,
    *,
    num_classes: int,
    p: float = 1.0,
    switch_p: float = 0.5,
    smoothing: float = 0.0,
    image: str = "image",
    label: str = "label",
) -> Op:
    """Mixes each row of a batch with the one opposite it, as timm's Mixup does.

    It goes in the loader's `batch_ops`. The label becomes a float32 probability for each class.
    Rows that are not valid take no part.

    Args:
        alpha: The parameter of the beta distribution for blending. 0 turns blending off.
        cutmix_alpha: The same for swapping a rectangle.
        num_classes: The number of classes.
        p: The probability that a batch is mixed.
        switch_p: The probability of the rectangle, if both are on.
        smoothing: The share of each label that is spread over all classes.
        image: The field to mix.
        label: The field of the labels.
    """

def flatten() -> Op:
    """Joins the rows of a batch into one, in the form that FlashAttention takes.

    It goes in the loader's `batch_ops`, and takes packed rows or single documents. It gives
    `position_ids`, `seq_idx`, `cu_seq_lens_q`, `cu_seq_lens_k`, `max_length_q` and
    `max_length_k`, as transformers' `DataCollatorWithFlattening` does.
    """
