"""AutoAugment, RandAugment and TrivialAugment, as in `nvidia.dali.auto_aug`."""
