"""The domain discriminator, behind a layer that reverses its gradient."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def reverse_gradient(values: Tensor) -> Tensor:
    """The same values, whose gradient has the opposite sign."""
    return 2 * values.detach() - values


class Discriminator(nn.Module):
    """Learns to tell the source country from the target, while the encoder learns to hide the difference."""

    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        self.head = nn.Linear(hidden_size, 2)

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        """Return the loss on two batches of context vectors."""
        logits = self.head(reverse_gradient(torch.cat([source, target])))
        is_target = torch.arange(len(logits), device=logits.device) >= len(source)
        return functional.cross_entropy(logits, is_target.long())
